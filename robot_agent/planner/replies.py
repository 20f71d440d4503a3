"""Finds the code or the verdict in what a model wrote."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from robot_agent.errors import SkillError
from robot_agent.library.skill import parse_code
from robot_agent.planner.client import Reply

_FENCE = re.compile(r"```(?:[\w+-]*[ \t]*\n|python )?(.*?)```", re.DOTALL)
MAX_CHATTY_LINES = 12


def without_thoughts(text: str) -> str:
    """Some servers leave out the opening tag, and a cut-off reply lacks the closing one."""
    return text.replace("\r\n", "\n").rpartition("</think>")[2].partition("<think>")[0]


def code_in(reply: Reply) -> str:
    text = without_thoughts(reply.text)
    blocks = [textwrap.dedent(block).strip() for block in _FENCE.findall(text)]
    if blocks := [block for block in blocks if block]:
        # Later blocks tend to show how to call the first.
        return next((block for block in blocks if "(" in block and _is_python(block)), blocks[0])
    # Half a program may run cleanly and do half the job.
    if reply.cut_off:
        raise SkillError("The reply was cut off. Write only the code, and keep it short.")
    lines = text.strip().split("\n")
    starts = [
        k
        for k, line in enumerate(lines[:MAX_CHATTY_LINES])
        if re.match(r"(def|for|if|while|from) |[\w.]+(\(| = )|# ", line)
    ]
    if not starts:
        raise SkillError("The reply held no code.")
    for end in range(len(lines), max(len(lines) - MAX_CHATTY_LINES, starts[0]), -1):
        if _is_python(code := "\n".join(lines[starts[0] : end])):
            return code.strip()
        if "(" in lines[end - 1] or lines[end - 1].startswith((" ", "\t")):
            break
    return "\n".join(lines[starts[0] :])


def objects_in(reply: Reply) -> Iterator[dict[str, Any]]:
    text = without_thoughts(reply.text)
    for brace in list(re.finditer(r"\{", text))[:20]:
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(text, brace.start())[0]


def verdict_in(reply: Reply) -> tuple[bool | None, str]:
    """Whether the critic is content, or None if it can't be told, and its reason."""
    text = without_thoughts(reply.text).strip()
    for found in objects_in(reply):
        if isinstance(found.get("ok"), bool):
            return found["ok"], str(found.get("reason", ""))[:400]
    if reply.cut_off:  # "Yes, but" may have been about to say no
        return None, ""
    word = re.search(r"""(?:\bok["']?\s*:|^)[\s*"']*(yes|true|no|false)\b""", text, re.IGNORECASE)
    return (word[1].lower() in ("yes", "true") if word else None), text[:400]


def _is_python(code: str) -> bool:
    try:
        parse_code(code)
    except SkillError:
        return False
    return True
