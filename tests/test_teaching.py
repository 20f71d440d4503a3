"""The teaching loop, with scripted replies. These test the plumbing, and say nothing of any model's skill."""

import contextlib
import json
import threading
import time

import pytest
from helpers import cli, teach
from hypothesis import given
from hypothesis import strategies as st

from robot_agent.budget import Budget
from robot_agent.errors import InputError, SkillError
from robot_agent.learning.teaching import TeachOptions
from robot_agent.library.phrases import Vocabulary
from robot_agent.operations import skills
from robot_agent.owner import Owner
from robot_agent.planner import client
from robot_agent.planner.client import Reply
from robot_agent.planner.drafts import draft_skills
from robot_agent.planner.replies import code_in, verdict_in

YES = '{"ok": true, "reason": "Fine."}'
DINNER = "do the kitchen and then under the table, quietly if it's late"
DINNER_CODE = 'power = "quiet" if hour() >= 21 else "normal"\nclean("kitchen", power=power)\nspot("table", power)'


@pytest.fixture
def ask(context, model, situation):
    def ask(goal, *replies, owner=None, settings=None, **options):
        model.replies = list(replies)
        options = TeachOptions(situation=situation, yes=owner is None, **options)
        return teach(goal, options, context, owner or Owner(), **settings or {})

    return ask


def steps(context, name, situation):
    return [(e["do"], e.get("target")) for e in skills.rehearse(context, name, situation=situation)["events"]]


def test_a_taught_skill_is_previewed_stored_and_needs_no_model_again(context, model, situation):
    model.replies = [f"Sure!\n```python\n{DINNER_CODE}\n```\nEnjoy.", YES]
    options = ["--situation", situation, "--state", context.state]
    endpoint = ["--llm-url", model.url, "--model", "m"]
    status, report = cli("teach", DINNER, "--name", "after dinner", *options, *endpoint, stdin="yes\n")
    assert (status, report["status"], report["skill"], report["llm_calls"]) == (0, "learned", "after_dinner", 2)
    assert "On Monday at 23:30: clean kitchen quietly, then spot-clean at table quietly." in report["preview"]
    assert report["expected_minutes"] == 4.9 and "power=power" in report["code"]
    assert "power=power" not in json.dumps(model.requests[1]), "the critic must not see the code"
    assert [e["do"] for e in cli("rehearse", "After dinner!", *options)[1]["events"]] == ["clean", "spot"]
    assert cli("teach", DINNER, "--yes", *options)[1]["llm_calls"] == 0
    assert steps(context, DINNER.replace("kitchen", "den"), situation)[0] == ("clean", "den")


def test_a_known_phrase_is_stored_as_its_call(ask, context, situation):
    report = ask("Clean the den 2 times")
    assert (report["status"], report["llm_calls"]) == ("learned", 0)
    assert skills.rehearse(context, report["skill"], situation=situation)["events"][0]["passes"] == 2


def test_a_long_goal_becomes_steps_that_later_goals_are_offered(ask, context, model, situation):
    code = 'def deep(name: str) -> None:\n    """Deep-clean a room."""\n    edges(name)\n    clean(name)\ndeep("den")'
    assert ask("give the den a deep clean", code, YES)["status"] == "learned"
    report = ask("deep clean the kitchen and dock", 'deep("kitchen")\ndock()', YES)
    assert "deep(name: str)" in model.requests[-2]["messages"][-1]["content"]
    assert steps(context, report["skill"], situation) == [("edges", "kitchen"), ("clean", "kitchen"), ("dock", None)]


@pytest.mark.parametrize(
    ("goal", "wrong", "right", "told"),
    [
        ("the dirtiest room", 'clean("kitchen")', "clean(max(rooms(), key=lambda r: r.dirt))", "doesn't name"),
        ("kitchen and then the bathrom", 'clean("kitchen")', 'clean("kitchen")\nclean("bathroom")', "ignores"),
        ("not the kitchen, the den", 'clean("kitchen")\nclean("den")', 'clean("den")', "rules out"),
        ("den three times", 'clean("den")', 'clean("den", 3)', "three"),
        ("den if it's the weekend", 'clean("den")', 'if weekend():\n    clean("den")', "every situation"),
        ("den, loudly", 'clean("den", "max")', 'clean("den", 1, "max")', "Expected `int`"),
        ("visit the cat", "go(str(where('cat'))[9])", 'go("cat")', "IndexError"),
        ("the cat's room", "clean(str(where('cat')))", "if r := where('cat'):\n    clean(r)", "nowhere to be seen"),
        ("den, again and again", 'while True:\n    clean("den")', 'clean("den", 2)', "more than 48 hours"),
        ("visit the den", 'while True:\n    go("den")', 'go("den")', "more than 300 steps"),
        ("den now", "import os", 'clean("den")', "can't import"),
        ("den now", "", 'clean("den")', "no code"),
    ],
)
def test_a_fault_is_caught_and_handed_back(ask, model, goal, wrong, right, told):
    report = ask(goal, f"```\n{wrong}\n```" if wrong else "", f"```\n{right}\n```", YES)
    assert (report["status"], report["llm_calls"]) == ("learned", 3)
    assert told in model.requests[1]["messages"][-1]["content"]


def test_the_critic_can_send_a_skill_back(ask, model):
    no = '{"ok": false, "reason": "It should do the edges."}'
    assert "edges" in ask("skirt the den", 'clean("den")', no, 'edges("den")', YES)["code"]
    assert "It should do the edges." in model.requests[2]["messages"][-1]["content"]


def test_a_reading_of_the_goal_clears_a_doubt_and_is_shown(ask):
    report = ask("do the loo", '# "the loo" means bathroom\nclean("bathroom")', YES)
    assert report["status"] == "learned" and 'I took "the loo" to mean bathroom.' in report["preview"]


@pytest.mark.parametrize(
    ("goal", "reply", "status", "calls"),
    [
        ("fetch a beer", 'decline("I have no arms.")', "refused", 1),
        ("do that room", 'ask("Which room?")', "unclear", 1),
        ("clean the attic", 'clean("attic")', "unclear", 1),
        ("the dirtiest room", 'clean("kitchen")', "unclear", 4),
        ("den now", "clean(", "failed", 4),
    ],
)
def test_what_is_not_stored(ask, context, goal, reply, status, calls):
    report = ask(goal, reply)
    assert (report["status"], report["llm_calls"], report["skill"]) == (status, calls, None) and report["message"]
    assert not context.library.database.read("SELECT * FROM skill_versions")


def test_a_corrected_skill_does_not_take_over_like_goals(ask, context):
    answers = iter(["and then the kitchen", True])
    replies = 'clean("den", 3)', YES, 'clean("den", 3)\nclean("kitchen")', YES
    assert ask("clean the den 3 times", *replies, owner=Owner(review=lambda _: next(answers)), afresh=True)["skill"]
    assert context.library.known_goal("clean the den 2 times", Vocabulary(["den", "kitchen"])).name == "clean_rooms"


@pytest.mark.parametrize(
    ("goal", "code"),
    [("on Tuesdays do the den", 'if weekday() == 1:\n    clean("den")'), ("don't skip the den", 'clean("den")')],
)
def test_a_right_skill_raises_no_doubt(ask, goal, code):
    report = ask(goal, code, YES)
    assert report["status"] == "learned" and any("clean den" in line for line in report["preview"])


def test_the_owner_answers_corrects_and_accepts(ask):
    answers = iter(["the den", "twice, please", True])
    replies = 'ask("Which room?")', 'clean("den")', YES, 'clean("den", 2)', YES
    report = ask("do that room", *replies, owner=Owner(review=lambda _: next(answers)))
    assert report["status"] == "learned" and report["preview"][0] == "Today: clean den twice."


@pytest.mark.parametrize(("answer", "status"), [(False, "refused"), (None, "unclear")])
def test_nothing_is_stored_without_a_yes(ask, context, answer, status):
    assert ask("den now", 'clean("den")', YES, owner=Owner(review=lambda _: answer))["status"] == status
    assert context.library.get("den_now") is None


@pytest.mark.parametrize(
    ("budget", "calls"),
    [
        (Budget(calls=1), 1),
        (Budget(tokens=500), 0),
        (Budget(money=0.001, price_in=5, price_out=15), 0),
        (Budget(minutes=3), 2),
        (Budget(battery_percent=1), 2),
    ],
)
def test_budgets(ask, model, budget, calls):
    report = ask("den now", 'clean("den")', YES, settings={"budget": budget})
    assert (report["status"], report["llm_calls"], len(model.requests)) == ("over_budget", calls, calls)


def test_the_cost_is_shown(ask):
    report = ask("den now", 'clean("den")', YES, settings={"budget": Budget(price_in=1000, price_out=5000)})
    assert (report["tokens"], report["money"]) == (240, 0.4)


@pytest.mark.parametrize(
    "reply",
    [
        (401, {}, {"error": {"message": "Bad key sk-secret-123"}}),
        (404, {}, {"error": {"message": "No such model for sk-secret-123"}}),
        (503, {"Retry-After": 0}, b"down"),
        (429, {"Retry-After": 3600}, b"slow down"),
        (200, {"Content-Type": "text/html"}, b"<html>"),
        (200, {}, {"choices": []}),
    ],
)
def test_an_outage_is_unavailable_and_leaks_no_key(ask, context, reply):
    report = ask("den now", 'clean("den")', reply)
    assert report["status"] == "unavailable" and "sk-secret" not in json.dumps(report)
    assert b"sk-secret" not in context.library.database.path.read_bytes()
    assert not context.library.database.read("SELECT * FROM evidence")


def test_retry_after_is_respected(ask):
    class Clock(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)

    waits = []
    owner = Owner(review=lambda _: True, cancelled=Clock())
    assert ask("den now", (429, {"Retry-After": 7}, b""), 'clean("den")', YES, owner=owner)["status"] == "learned"
    assert waits == [7]
    assert 20 < client._retry_after_s(time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 50))) <= 50


def test_a_server_that_lacks_options_is_asked_without_them(ask, model):
    def strict(request):
        if "response_format" in request:
            return 500, {}, b"oops"
        for option in ("max_tokens", "temperature"):
            if option in request:
                return 400, {}, {"error": {"message": f"Unsupported parameter: {option}"}}
        return "Yes, it does." if "You check" in request["messages"][0]["content"] else 'clean("den")'

    assert ask("den now", strict)["status"] == "learned" and model.requests[-1]["max_completion_tokens"]


def test_a_model_that_thinks_gets_room_to(ask, model):
    thinking = 200, {}, {"choices": [{"message": {"content": "<think>Hm"}, "finish_reason": "length"}]}
    report = ask("den now", thinking, '<think>```\ndock()\n```</think>\nclean("den")', f"<think>no</think>{YES}")
    assert report["preview"][0] == "Today: clean den." and model.requests[1]["max_tokens"] > 5000


def test_a_cancel_does_not_wait_for_the_model(ask):
    owner, release = Owner(), threading.Event()
    report = ask("den now", lambda _: (owner.cancelled.set(), release.wait(30), "")[2], owner=owner)
    release.set()
    assert report["status"] == "cancelled"


def test_record_and_replay(ask, model, tmp_path):
    tape = tmp_path / "calls.jsonl"
    first = ask(DINNER, DINNER_CODE, YES, settings={"record": tape})
    assert ask(DINNER, settings={"replay": tape}, afresh=True) == first and len(model.requests) == 2
    assert ask("den now", settings={"replay": tape})["status"] == "unavailable"
    assert "sk-secret" not in tape.read_text()
    tape.write_text("{")
    with pytest.raises(InputError, match="Line 1"):
        ask("den now", settings={"replay": tape})


@pytest.mark.parametrize(
    "text",
    [
        "go('den')\ndock()",
        "Here it is:\n\ngo('den')\ndock()\n\nThat should do it.",
        "```py\r\n    go('den')\r\n    dock()\r\n```\nCall it like:\n```\nmain()\n```",
        "Hmm ```x``` </think>```python\ngo('den')\ndock()\n```",
        "```python\ngo('den')\ndock()",
    ],
)
def test_code_is_found(text):
    assert code_in(Reply(text, False, 0, 0)) == "go('den')\ndock()"


def test_half_a_program_is_not_used():
    with pytest.raises(SkillError, match="cut off"):
        code_in(Reply("```python\ngo('den')\n", True, 0, 0))


PIECES = ["```", "python", "\n", "<think>", "</think>", "def f():", "    ", "f()", "dock()", "{", "}", '"ok": 1', "2"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


@given(TEXTS, st.booleans())
def test_any_reply_gives_skills_or_a_reason(text, cut_off):
    assert verdict_in(Reply(text, cut_off, 0, 0))[0] in (True, False, None)
    with contextlib.suppress(SkillError):
        drafts = draft_skills(code_in(Reply(text, cut_off, 0, 0)), "it", "a goal", [], Vocabulary(), lambda _: False)
        assert drafts[0].name == "it" and not drafts[0].required


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=40).map(lambda text: f"x {text}"))
def test_a_goal_stays_text(goal):
    [skill] = draft_skills("dock()", "it", goal, [goal], Vocabulary(["x"]), lambda _: False)
    assert skill.uses == {"dock"} and len(skill.phrases) == 1


@given(st.recursive(st.none() | st.floats() | st.text(max_size=5), lambda inner: st.dictionaries(
    st.sampled_from(["rooms", "objects", "clock", "battery", "dirt", "den"]), inner)))  # fmt: skip
def test_any_situation_file_loads_or_is_refused(tmp_path_factory, content):
    from robot_agent.files import read_mapping, validate
    from robot_agent.situation import Situation

    path = tmp_path_factory.getbasetemp() / "fuzz.json"
    path.write_text(json.dumps(content))
    with contextlib.suppress(InputError):
        assert 0 <= validate(Situation, read_mapping(path), path).battery <= 100
