"""`tell`. The model's replies are scripted, so these test what is done with a reading, and not the reading."""

import contextlib
import threading
from datetime import datetime, timedelta

import pytest
from helpers import cli, run, teach
from hypothesis import given
from hypothesis import strategies as st
from rigs import serving, until

from robot_agent.client import InputError
from robot_agent.clock import parse_start
from robot_agent.errors import SkillError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.teaching import TeachOptions
from robot_agent.operations import skills, teaching
from robot_agent.operations.context import Context
from robot_agent.operations.telling import tell
from robot_agent.owner import Owner
from robot_agent.planner.intents import DECLARED, split_intents
from robot_agent.rules.limits import load_limits
from robot_agent.rules.ontology import load_ontology
from robot_agent.rules.schedules import take_due
from robot_agent.store import schedules

YES = '{"ok": true, "reason": "Fine."}'


def writes(*programs):
    """A script that plays these in turn, and as a critic is content."""
    left = list(programs)
    return [lambda request: YES if "You check" in request["messages"][0]["content"] else left.pop(0)]


@pytest.fixture
def say(context, model, situation):
    def say(text, *programs, **options):
        model.replies = writes(*programs)
        return tell(context, text, situation=situation, **options)

    return say


def steps(context, situation, goal):
    return [
        (event["do"], event.get("target")) for event in skills.rehearse(context, goal, situation=situation)["events"]
    ]


def stored_state(context):
    database = context.database
    settings = [database.setting(name) for name in ("limits", "ontology", "conversation")]
    return settings, schedules.load(database), list(context.library.index())


@pytest.mark.parametrize(
    ("program", "facts", "reading"),
    [
        ("stop()", {"kind": "stop"}, "I will end the job."),
        ("schedule('9:30', 'daily')\nclean('den')", {"kind": "schedule", "at": "09:30"}, "every day, I will clean den"),
        ("schedule('8:00')\nclean('den')", {"days": "2026-03-03"}, "At 08:00 on Tuesday 3 March, once"),
        ("later(90)\nclean('den')", {"kind": "schedule", "at": "10:30"}, "once"),
        ("trigger(where('cat') != 'den')\nclean('den')", {"kind": "trigger"}, "each time that the cat leaves the den"),
        ("never('den', '13:00-15')", {"kind": "rule", "place": "den", "during": "13-15"}, "From now on"),
        ("keep_away('den')", {"kind": "rule", "place": "den"}, "From now on"),
        ("require('den', after='kitchen')", {"kind": "rule"}, "clean den only after kitchen"),
        ("limit(speed=0.2, quiet='22-7')", {"kind": "limit", "speed_m_s": 0.2, "quiet_hours": "22-7"}, "From now on"),
        ("clean('den')\nclean('kitchen')", {"kind": "job"}, "I will clean den and kitchen."),
        ("decline('No.')", {"kind": "refused"}, "No."),
        ("never('attic', '13-15')", {"kind": "unclear"}, "no room called 'attic'"),
    ],
)
def test_a_dry_run_says_the_reading_and_changes_nothing(say, context, program, facts, reading):
    before = stored_state(context)
    told = say("the den, I mean" if "kitchen'" not in program else "den kitchen", program, dry_run=True)
    assert told.items() >= facts.items() and reading in told["reading"]
    assert stored_state(context) == before


@pytest.mark.parametrize(("text", "kind"), [("Stop!", "stop"), ("pause please", "pause"), ("DOCK.", "job")])
def test_the_exact_words_need_no_model(say, model, text, kind):
    assert say(text, dry_run=True)["kind"] == kind and not model.requests


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        ("answer('battery')", "80%"),
        ("answer('where', 'cat')", "in the den"),
        ("answer('where', 'keys')", "haven't seen the keys"),
        ("answer('dirt')", "kitchen 90%, bathroom 50%, den 20%"),
        ("answer('last_clean', 'den')", "den 7 days ago"),
        ("answer('rooms', 'den')", "24 m²"),
        ("answer('doing')", "no job yet"),
        ("answer('schedules')", "Nothing is scheduled"),
        ("answer('rules')", "no house rules"),
        ("answer('limits')", "0.3 m/s"),
        ("answer('abilities')", "vacuum rooms"),
        ("answer('here')", "don't know which room"),
        ("answer('other')", "don't know"),
        ("say(max(rooms(), key=lambda r: r.area).name)", "den"),
    ],
)
def test_questions_are_answered_and_store_nothing(say, context, program, answer):
    before = stored_state(context)
    told = say("which is it?", program)
    assert (told["kind"], told["status"]) == ("question", "answered") and answer in told["answer"]
    assert stored_state(context) == before


def test_where_is_a_question_and_no_search(say, model):
    assert say("where is the cat?")["answer"] == "I saw the cat in the den." and not model.requests


@pytest.mark.parametrize(
    ("tighter", "looser"),
    [
        ("limit(speed=0.1)", "limit(speed='faster')"),
        ("limit(quiet='22-7')", "limit(quiet='23-8')"),
        ("limit(quiet='22-7')", "limit(quiet='none')"),
        ("never('den', '13-15')", "allow('den')"),
        ("schedule('9:00', 'daily')\nclean('den')", "unschedule()"),
    ],
)
def test_loosening_waits_for_a_yes(say, context, tighter, looser):
    assert say("the den, one", tighter)["status"] == "done"
    (*settings, _), planned, _ = stored_state(context)

    def unchanged():
        (*now, _), now_planned, _ = stored_state(context)
        return (now, now_planned) == (settings, planned)

    assert say("two", looser)["status"] == "waiting" and unchanged()
    assert say("No.")["status"] == "done" and say("yes")["status"] == "unclear" and unchanged()
    assert say("two", looser)["status"] == "waiting" and say("yes please")["status"] == "done" and not unchanged()


def test_a_wider_limit_needs_no_yes(say, context):
    assert [say("hush", f"limit(quiet={span!r})")["status"] for span in ("22-7", "21-8")] == ["done", "done"]
    assert load_limits(context.database).quiet_hours[0].hour == 21


def test_a_schedule_for_once_starts_once_and_its_words_stay_a_schedule(say, context, situation):
    say("tomorrow at 9, the den", "schedule('9:00', 'tomorrow')\nclean('den')")
    due = datetime.now().replace(hour=9, minute=1) + timedelta(1)
    assert take_due(context.database, due - timedelta(minutes=5)) is None
    assert steps(context, situation, take_due(context.database, due)) == [("clean", "den")]
    assert not schedules.load(context.database)
    assert not context.library.program_for("tomorrow at 9, the den", stored_rehearsal(context.library, situation).today)


def test_a_trigger_gets_a_predicate(say, context, situation):
    say("when the cat is in the den, do the kitchen", "trigger(where('cat') == 'den')\nclean('kitchen')")
    [trigger], rehearsal = schedules.load(context.database), stored_rehearsal(context.library, situation)
    assert rehearsal.rehearse(context.library.program_for(trigger.predicate, rehearsal.today)).returned_true
    assert steps(context, situation, trigger.goal) == [("clean", "kitchen")]


def test_a_correction_replaces_the_schedule_or_the_rule(say, context):
    say("the den at 9", "schedule('9:00', 'daily')\nclean('den')")
    assert say("no, at 10", "correct()", "schedule('10:00', 'daily')\nclean('den')")["kind"] == "correction"
    assert [each.at for each in schedules.load(context.database)] == ["10:00"]
    say("never the den from 1 to 3", "never('den', '13-15')")
    assert say("no, 2 to 4", "correct()", "never('den', '14-16')")["status"] == "waiting"
    say("yes")
    assert [ban.during for ban in load_ontology(context.database).prohibitions] == ["14-16"]
    assert len(schedules.load(context.database)) == 1


def test_a_corrected_job_leaves_the_first_words_alone(say, context, situation, model):
    assert say("no, twice", "correct()")["status"] == "unclear"
    say("clean the kitchen")
    told = say("no, the den", "correct()", "# \"kitchen\" means nothing\nclean('den')")
    assert steps(context, situation, told["skill"]) == [("clean", "den")]
    model.replies, answers = writes("# \"kitchen\" means nothing\nclean('bathroom')"), ["no, the bathroom", True]
    owner = Owner(review=lambda _: answers.pop(0))
    report = teach("clean the kitchen", TeachOptions(situation=situation), context, owner)
    assert steps(context, situation, "clean the kitchen, no, the bathroom") == [("clean", "bathroom")]
    assert report["status"] == "learned" and steps(context, situation, "clean the kitchen") == [("clean", "kitchen")]


def test_the_answer_to_the_planners_question_is_used(say):
    assert say("go over there", "ask('Where to?')")["reading"] == "Where to?"
    assert say("the den", "clean('den')", "go('den')")["reading"] == "I will go to den."


def test_a_name_replaces_nothing_in_silence(context, model, situation):
    def named(goal, name, **options):
        return teach(goal, TeachOptions(name, situation, yes=True, **options), context, Owner())

    model.replies = writes(*["clean('kitchen')"] * 2)
    assert named("clean the den", "Küche früh")["skill"] == "küche_früh"
    for name in ("Küche früh", "go home"):
        report = named("clean the kitchen", name)
        assert report["status"] == "unclear" and "already starts" in report["message"]
    assert steps(context, situation, "küche früh") == [("clean", "den")]
    assert named("clean the kitchen", "Küche früh", afresh=True)["status"] == "learned"
    assert steps(context, situation, "Küche früh") == [("clean", "kitchen")]


def test_teach_answers_a_question_and_stores_no_rule(context, model, situation):
    model.replies = writes("answer('battery')", "never('den', '13-15')", "later(5)\nclean('den')")
    goals = ("charged?", "not the den at lunch", "the den in 5 minutes")
    reports = [teaching.teach(context, goal, yes=True, situation=situation) for goal in goals]
    assert [report["status"] for report in reports] == ["answered", "refused", "learned"]
    assert [event["do"] for event in reports[2]["events"]] == ["wait", "clean"]


def test_a_named_model_is_not_held_to_english_word_lists(say):
    assert say("bitte fahr ins Bad", "go('bathroom')")["reading"] == "I will go to bathroom."


def test_mapping_is_a_job_though_it_only_talks(say):
    assert say("map the house", dry_run=True)["kind"] == "job"


def test_run_takes_a_rule_and_does_not_move(studio, model):
    model.replies = writes("limit(quiet='22-7')")
    options = ["--world", "studio", "--no-camera", "--state", studio, "--llm-url", model.url, "--model", "m"]
    status, report = cli("run", "hush at night", *options)
    assert (status, report["kind"], report["docked"], report["sim_seconds"]) == (0, "limit", True, 0)
    assert run("stay away from cables", "studio", studio)["status"] == "done"
    with Context(studio) as context:
        assert load_limits(context.database).quiet_hours and context.stored_map().avoided


def test_words_reach_a_robot_in_mid_job(studio, model):
    with serving(studio, "--llm-url", model.url, "--model", "m", speed=3) as robot:

        def say(text, *programs, path="tell"):
            model.replies = writes(*programs)
            return robot.post(path, text=text)

        say("clean the house")
        assert say("pause")["kind"] == "pause" and robot.status()["state"] == "paused"
        assert cli("tell", "resume", "--state", studio)[0] == 0 and robot.status()["state"] == "working"
        assert "clean the house" in say("busy?", "answer('doing')")["answer"]
        with pytest.raises(InputError, match="busy"):
            say("go to the bedroom")
        assert say("stay out of the bathroom")["kind"] == "rule"
        assert say("bathroom is fine", "allow('bathroom')", path="assistant/tell")["status"] == "refused"
        assert say("yes", path="assistant/tell")["status"] == "unclear"
        assert "bathroom" in say("rules?", "answer('rules')")["answer"]
        job = say("no, just the bedroom", "correct()", "clean('bedroom')")["job"]
        until(lambda: robot.status(job - 1)["job"]["report"])
        assert robot.status()["job"]["number"] == job and say("dock")["job"] == job + 1
        say("enough", "stop()")
        until(lambda: robot.status()["state"] == "idle")

        # A stop overtakes a sentence that is still being read.
        asked, release, replies = threading.Event(), threading.Event(), []
        model.replies = [lambda _: (asked.set(), release.wait(30), "clean('bedroom')")[2]]
        reader = threading.Thread(target=lambda: replies.append(robot.post("tell", text="bedroom, slowly but surely")))
        reader.start()
        assert asked.wait(30) and robot.post("tell", text="stop")["kind"] == "stop"
        release.set()
        reader.join()
        assert replies[0]["status"] == "cancelled" and robot.status()["state"] == "idle"


@given(
    st.sampled_from([*DECLARED]),
    st.lists(
        st.sampled_from(["'den'", "'9:30'", "'1-2'", "7", "-1", "1e999", "x", "*y", "None", "days='next'", "**z"]),
        max_size=3,
    ),
    st.booleans(),
)
def test_any_intent_is_read_or_refused(name, arguments, with_job):
    with contextlib.suppress(SkillError):
        [intent], job = split_intents(f"{name}({', '.join(arguments)})" + "\ndock()" * with_job)
        assert intent.name == name and job == "dock()" * with_job


@given(
    st.text(max_size=12) | st.sampled_from(["", "next fri", "tomorrow", "2026-02-30"]),
    st.times(),
    st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)),
)
def test_a_start_for_once_is_within_the_coming_week(days, at, now):
    with contextlib.suppress(InputError):
        if (date := parse_start(days, at, now)) and days in ("", "next fri", "tomorrow"):
            assert now < datetime.combine(date, at) <= now + timedelta(7)
