"""Talks to an OpenAI-compatible chat endpoint."""

import os
import re
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from robot_agent.budget import CHARS_PER_TOKEN
from robot_agent.errors import InputError
from robot_agent.library.phrases import Vocabulary

TIMEOUT_S = 300.0
TRIES = 4
MAX_WAIT_S = 60.0
MAX_REPLY_CHARS = 100_000
REJECTIONS = (400, 413, 422, 500, 501)
SYSTEM_ROLE = "system role"  # which some models' chat templates lack
_TOO_LONG = re.compile(r"context[ _](length|size|window)|tokens'? is too large", re.IGNORECASE)
Message = dict[str, str]


@dataclass(frozen=True)
class Request:
    """One call of a model."""

    messages: list[Message]
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    schema: dict[str, Any] | None = None  # a wish; the reply may be any text
    # For a model that needs no examples: the home's names, and calls of the owner's skills by the words for them.
    home: Vocabulary = field(default_factory=Vocabulary)
    calls: dict[str, str] = field(default_factory=dict)
    api: dict[str, str] = field(default_factory=dict)  # and functions that are new to it: the source for each line
    may_think: bool = True

    @property
    def chars(self) -> int:
        return sum(len(message["content"]) for message in self.messages)


class Sample(NamedTuple):
    """One program that the on-board model might write."""

    code: str
    chance: float


@dataclass(frozen=True)
class Reply:
    """What a model answered, and what that cost."""

    text: str
    cut_off: bool
    tokens_in: int
    tokens_out: int
    samples: tuple[Sample, ...] = ()  # the likeliest answers, from a model that can tell
    refusal: str = ""


class Model(Protocol):
    """A language model, hosted, recorded or on board."""

    name: str
    needs_examples: bool  # or else it was trained for the job, and is given only the goal

    def complete(self, request: Request) -> Reply: ...


class CancelledError(Exception):
    """The owner stopped the goal while the model was at work."""


class UnavailableError(Exception):
    """The model gave no answer. That says nothing about the goal or any skill."""


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server, and the model there."""

    url: str
    model: str
    key: str = field(repr=False)

    @staticmethod
    def named(url: str | None, model: str | None) -> "Endpoint | None":
        """From the options or else the environment. A key alone names no model, so nothing is called."""
        model = model or os.environ.get("ROBOT_AGENT_MODEL")
        if not model:
            if url:
                raise InputError("--llm-url needs a model. Add --model, or set ROBOT_AGENT_MODEL.")
            return None
        url = url or os.environ.get("OPENAI_BASE_URL")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (url or key):
            raise InputError(f"Say where {model} is: add --llm-url, or set OPENAI_API_KEY to use OpenAI.")
        url = url or "https://api.openai.com/v1"
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError("The model's URL must look like http://localhost:11434/v1.")
        if not (key.isascii() and key.isprintable()):
            raise InputError("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        return Endpoint(url, model, key)


class Client:
    """A model behind an endpoint."""

    needs_examples = True

    def __init__(self, endpoint: Endpoint, cancelled: threading.Event) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._cancelled = cancelled
        self._refused: set[str] = set()  # options that this server turned out to lack

    def complete(self, request: Request) -> Reply:
        import openai

        tries, messages, capped = 0, request.messages, True
        while True:
            options = self._options(request, capped)
            try:
                return _read(self._post(self._in_its_roles(messages), options), request)
            except openai.APIStatusError as error:
                if error.status_code in REJECTIONS and _TOO_LONG.search(error.message):
                    # With no cap the server allows what is left of its context, which is less than the cap.
                    if capped or len(messages) > 2:
                        messages, capped = messages if capped else _with_fewer_examples(messages), False
                        continue
                    raise UnavailableError(
                        f"The model {self.name} has too small a context. Give it 4,096 tokens."
                    ) from None
                if option := _option_at_fault(error, [*options, *options.get("extra_body", ())], self._refused):
                    self._refused.add(option)
                    continue
                fault = f"answered {error.status_code}: {self._without_key(error.message)[:200]}"
                if error.status_code in (401, 403):
                    fault = "refused the key. Check OPENAI_API_KEY"
                passing = error.status_code in (408, 429) or error.status_code >= 500
                passing &= error.code != "insufficient_quota"
                wait_s = _retry_after_s(error.response.headers.get("retry-after", ""))
            except openai.APIConnectionError as error:
                passing, wait_s = not isinstance(error, openai.APITimeoutError), None
                fault = "can't be reached. Check the URL, and that the server runs" if passing else "timed out"
            except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
                passing, wait_s, fault = False, None, "sent no chat completion. Does the URL end in /v1?"
            tries += 1
            wait_s = 0.25 * 2**tries if wait_s is None else wait_s
            if not passing or tries == TRIES or wait_s > MAX_WAIT_S:
                later = f" It asks for a wait of {wait_s:.0f} s." if wait_s > MAX_WAIT_S else ""
                host = urlsplit(self._endpoint.url).hostname
                raise UnavailableError(f"The model {self.name} at {host} {fault.rstrip('.')}.{later}")
            if self._cancelled.wait(wait_s):
                raise CancelledError

    def _options(self, request: Request, capped: bool) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        options: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        options |= {limit: request.max_tokens} if capped else {}
        if not request.may_think:  # the first is for OpenAI and Ollama, the second for vLLM and llama.cpp
            options["reasoning_effort"] = "none"
            if "chat_template_kwargs" not in self._refused:
                options["extra_body"] = {"chat_template_kwargs": {"enable_thinking": False}}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return {name: value for name, value in options.items() if name not in self._refused}

    def _in_its_roles(self, messages: list[Message]) -> list[Message]:
        if SYSTEM_ROLE not in self._refused or messages[0]["role"] != "system":
            return messages
        system, first, *rest = messages
        return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]

    def _post(self, messages: list[Any], options: dict[str, Any]) -> Any:
        """In a thread, so that a cancel needn't wait for the answer."""
        import openai

        answer: Future[Any] = Future()

        def post() -> None:
            url, key = self._endpoint.url, self._endpoint.key or "none"
            try:
                with openai.OpenAI(base_url=url, api_key=key, timeout=TIMEOUT_S, max_retries=0) as client:
                    answer.set_result(client.chat.completions.create(model=self.name, messages=messages, **options))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        while not wait([answer], 0.05).done:
            if self._cancelled.is_set():
                raise CancelledError
        return answer.result()

    def _without_key(self, text: str) -> str:
        return text.replace(self._endpoint.key, "[key]") if self._endpoint.key else text


def _option_at_fault(error: Any, options: list[str], refused: set[str]) -> str | None:
    if error.status_code not in REJECTIONS:
        return None
    named = [name for name in (*options, SYSTEM_ROLE) if name in error.message.lower() and name not in refused]
    # Servers without structured output refuse it in many ways, some with a bare 500.
    return next(iter(named), "response_format" if "response_format" in options else None)


def _with_fewer_examples(messages: list[Message]) -> list[Message]:
    """Half of the pairs between the instructions and the request."""
    return [*messages[: 1 + (len(messages) - 2) // 4 * 2], messages[-1]]


def _retry_after_s(header: str) -> float | None:
    try:
        return max(0.0, float(header))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
        except ValueError:
            return None


def _answer_among_thoughts(message: Any) -> str:
    """A server that misses the end of the thinking files the answer with it. That is then the last code block."""
    thoughts = str(getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None) or "")
    fenced = thoughts[-MAX_REPLY_CHARS:].split("```")[1::2]
    return f"```{fenced[-1]}```" if fenced else thoughts.rpartition("\n\n")[2]


def _read(completion: Any, request: Request) -> Reply:
    choice = completion.choices[0]
    text = choice.message.content or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    refusal = getattr(choice.message, "refusal", None) or "its content filter" * (
        choice.finish_reason == "content_filter"
    )
    if not text.strip() and choice.finish_reason != "length":
        text = _answer_among_thoughts(choice.message)
    # A server that counts no tokens must not make them free.
    tokens_in = getattr(completion.usage, "prompt_tokens", 0) or request.chars // CHARS_PER_TOKEN
    tokens_out = getattr(completion.usage, "completion_tokens", 0) or len(text) // CHARS_PER_TOKEN
    cut_off = choice.finish_reason == "length" or len(text) > MAX_REPLY_CHARS
    text = text[:MAX_REPLY_CHARS].encode(errors="replace").decode()
    return Reply(text, cut_off, max(int(tokens_in), 0), max(int(tokens_out), 0), refusal=str(refusal)[:400])
