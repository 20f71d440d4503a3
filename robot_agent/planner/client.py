"""Talks to an OpenAI-compatible chat endpoint."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from robot_agent.errors import InputError

TIMEOUT_S = 300.0
MAX_REPLY_TOKENS = 2000
Message = dict[str, str]


class UnavailableError(Exception):
    """The model gave no answer. That says nothing about the goal or any skill."""


@dataclass(frozen=True)
class Endpoint:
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
        return Endpoint(url, model, key)


def complete(endpoint: Endpoint, messages: list[Any]) -> str:
    import openai

    try:
        with openai.OpenAI(base_url=endpoint.url, api_key=endpoint.key or "none", timeout=TIMEOUT_S) as client:
            reply = client.chat.completions.create(model=endpoint.model, messages=messages, max_tokens=MAX_REPLY_TOKENS)
        return reply.choices[0].message.content or ""
    except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise UnavailableError(f"The model {endpoint.model} gave no answer ({type(error).__name__}).") from None
