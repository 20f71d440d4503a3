"""From a crash to a repair. The model's replies are scripted, and test the plumbing alone."""

import pytest
from helpers import cli, run

BROKEN = '''def count_to(answer: str = "") -> None:
    """Ask for a number, and say the next."""
    reply = choose("How many?", minutes=0.1)
    say(str(int(reply or "0") + 1))
'''
MENDED = BROKEN.replace('int(reply or "0")', "(int(reply) if reply and reply.isdigit() else 0)")
YES = '{"ok": true, "reason": "Fine."}'


def add(state, source, *options):
    (file := state / "new.py").write_text(source)
    return cli("skills", "import", file, "--state", state, *options)[1]


@pytest.fixture
def crashed(studio):
    add(studio, BROKEN)
    report = run("count_to", "studio", studio, answers=("lots",))
    assert (report["status"], report["held"]) == ("failed", True) and "can't repair" in report["message"]
    return studio


def test_a_skill_that_crashed_is_held_until_the_owner_lets_it_go(crashed):
    report = run("count_to", "studio", crashed, answers=("2",))
    assert report["status"] == "refused" and "ValueError" in report["message"] and not report.get("events")
    assert cli("skills", "release", "count_to", "--state", crashed)[0] == 0
    assert run("count_to", "studio", crashed, answers=("2",))["events"][-1]["text"] == "3"


def test_the_model_gets_the_code_the_error_and_the_trace_and_the_owner_gets_the_repair(crashed, model):
    model.replies = [BROKEN.replace("+ 1", "+ 1 + 0"), MENDED]
    named = ["--llm-url", model.url, "--model", "m", "--state", crashed]
    status, report = cli("run", "count_to", "--world", "studio", "--no-camera", *named)
    first, second = (request["messages"][-1]["content"] for request in model.requests)
    assert all(text in first for text in ('int(reply or "0")', "ValueError", "lots", "How many?"))
    assert "As in crash 1" in second
    assert (status, report["llm_calls"]) == (1, 2) and "In PyBullet: done" in report["message"]
    assert cli("skills", "repair", "count_to", *named)[1]["change"] == 1 and len(model.requests) == 2
    assert cli("changes", "approve", 1, "--state", crashed)[0] == 0
    assert run("count_to", "studio", crashed, answers=("lots",))["events"][-1]["text"] == "1"


def test_a_crash_stays_a_what_if_after_the_repair(crashed):
    (file := crashed / "edit.py").write_text(MENDED)
    assert cli("skills", "edit", "count_to", "--file", file, "--state", crashed)[0] == 0
    file.write_text(BROKEN.replace("+ 1", "+ 2"))
    assert "As in crash 1" in cli("skills", "edit", "count_to", "--file", file, "--state", crashed)[1]["message"]


def test_the_door_to_a_thing_is_shut_in_some_what_if(tmp_path, situation):
    source = "def it():\n    done = [t for t in ['table'] if spot(t)]\n    say(done[0])"
    assert "With the kitchen door shut" in add(tmp_path, source, "--situation", situation)["message"]


def test_a_skill_that_moves_freely_is_tried_in_physics_or_marked_untried(studio, tmp_path, model):
    model.replies = ["drive(0.5)\nturn(90)", YES]
    words = ["teach", "drive half a metre, then turn left", "--yes", "--llm-url", model.url, "--model", "m", "--state"]
    report = cli(*words, studio)[1]
    assert report["status"] == "learned" and report["physics"]["status"] == "done"
    model.replies = ["drive(0.5)\nturn(90)", YES]
    report = cli(*words, tmp_path / "unmapped")[1]
    assert report["status"] == "learned" and "untried in physics" in report["preview"][-1]
    assert "untried" in str(cli("skills", "show", report["skill"], "--state", tmp_path / "unmapped")[1])


def test_what_fails_in_physics_goes_back_to_the_model(studio, model):
    model.replies = ["drive(30)", YES, "drive(0.5)", YES]
    report = cli("teach", "drive on", "--yes", "--llm-url", model.url, "--model", "m", "--state", studio)[1]
    assert report["status"] == "learned" and "drive(0.5)" in report["code"]
    assert "failed in the PyBullet twin" in model.requests[2]["messages"][-1]["content"]
