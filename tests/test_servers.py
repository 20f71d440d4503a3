"""The ways in which model servers differ, each played by a scripted one on loopback."""

import pytest
from helpers import teach

from robot_agent.learning.teaching import TeachOptions
from robot_agent.owner import Owner

YES = '{"ok": true, "reason": "Fine."}'


def good(request):
    return YES if "You check" in request["messages"][0]["content"] else "clean('den')"


def error(message, status=400, **more):
    return status, {}, {"error": {"message": message, **more}}


def message(finish="stop", **fields):
    return 200, {}, {"choices": [{"message": {"role": "assistant", "content": None} | fields, "finish_reason": finish}]}


def cap(request):
    return request.get("max_tokens") or request.get("max_completion_tokens") or 0


def size(request):
    return sum(len(each["content"]) for each in request["messages"]) // 4


def is_thinking(request):
    return request.get("chat_template_kwargs", {}).get("enable_thinking", True)


def openai_reasoning(request):
    if "max_tokens" in request:
        return error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return error("Unsupported value: 'temperature' takes only its default.")
    return good(request) if cap(request) > 2000 else message("length", content="")


def vllm_8k(request):
    if size(request) + cap(request) > 8192:
        return error("'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 8192 tokens.")
    return message("length", reasoning="Hm") if 0 < cap(request) < 2000 else good(request)


def llama_cpp_small(request):
    if size(request) > 1900:
        return error("the request exceeds the available context size", type="exceed_context_size_error")
    return good(request)


def llama_cpp_endless_thought(request):
    return message("length", reasoning_content="Hm") if is_thinking(request) else good(request)


def ollama_endless_thought(request):
    return good(request) if request.get("reasoning_effort") == "none" else message("length", content="", reasoning="Hm")


def strict_endless_thought(request):
    return (
        error("Unknown field: reasoning_effort")
        if "reasoning_effort" in request
        else llama_cpp_endless_thought(request)
    )


def answer_among_thoughts(request):
    answer = good(request) if good(request) == YES else f"```\ndock()\n```\nNo:\n```python\n{good(request)}\n```"
    return message(content="", reasoning_content=f"Let me see.\n\n{answer}")


def no_system_role(request):
    return error("System role not supported") if request["messages"][0]["role"] == "system" else good(request)


@pytest.fixture
def served_by(context, model, situation):
    def served_by(server):
        model.replies = [server]
        return teach("den now", TeachOptions(situation=situation, yes=True), context, Owner())

    return served_by


@pytest.mark.parametrize(
    "server",
    [
        openai_reasoning, vllm_8k, llama_cpp_small, llama_cpp_endless_thought, ollama_endless_thought,
        strict_endless_thought, answer_among_thoughts, no_system_role,
    ],
)  # fmt: skip
def test_a_skill_is_learned_whatever_the_quirk(served_by, server):
    report = served_by(server)
    assert (report["status"], report["preview"][0]) == ("learned", "Today: clean den.")


@pytest.mark.parametrize(
    ("reply", "status", "words", "requests"),
    [
        (message(refusal="I won't."), "refused", "I won't.", 1),
        (message("content_filter"), "refused", "content filter", 1),
        (error("Out of credit", 429, code="insufficient_quota"), "unavailable", "Out of credit", 1),
        (error("The maximum context length is 512 tokens"), "unavailable", "too small a context", 6),
    ],
)
def test_what_cannot_be_overcome_is_named(served_by, model, reply, status, words, requests):
    report = served_by(reply)
    assert report["status"] == status and words in report["message"] and len(model.requests) == requests
