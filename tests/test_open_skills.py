"""Teaching and rehearsing skills that do more than vacuum. Scripted replies test the plumbing alone."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from helpers import cli, teach, write_world

from robot_agent.belief.experience import Experience
from robot_agent.body import BodyOptions, RobotProfile
from robot_agent.budget import Budget
from robot_agent.learning import teaching
from robot_agent.learning.behaviours import Behaviours
from robot_agent.learning.curriculum import Curriculum
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.teaching import TeachOptions
from robot_agent.library.skill import parse_skill
from robot_agent.operations import skills
from robot_agent.operations.context import Context
from robot_agent.operations.practice import practice
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings
from robot_agent.store import schema

YES = '{"ok": true, "reason": "Fine."}'


def program(context, *lines):
    return context.library.link(parse_skill("def it():\n" + "".join(f"    {line}\n" for line in lines)), {})


def rehearsed(context, situation, *lines):
    return stored_rehearsal(context.library, situation).rehearse(program(context, *lines))


@pytest.mark.parametrize(
    ("goal", "code", "steps"),
    [
        ("see who is in the den and send a picture", "go('den')\nif look():\n    photo('den')", "go look photo"),
        ("trail the cat for 2 minutes", "follow('cat', 2)", "follow"),
        ("make a triangle", "for _ in range(3):\n    drive(math.sqrt(0.25))\n    turn(120)", "drive turn " * 3),
        ("ask before doing the den", "if choose('Now?', ['yes', 'no']) == 'yes':\n    clean('den')", "choose"),
        ("count your runs", "remember('n', recall('n', 0) + 1)\nsay(str(recall('n')))", "say"),
        ("list what is in the kitchen", "say(', '.join(things_in('kitchen')))", "say"),
    ],
)
def test_a_named_model_can_teach_each_new_ability(context, model, situation, goal, code, steps):
    model.replies = [code, YES]
    report = teach(goal, TeachOptions(situation=situation, yes=True), context, Owner())
    assert (report["status"], report["llm_calls"]) == ("learned", 2), report["message"]
    events = skills.rehearse(context, report["skill"], situation=situation)["events"]
    assert [event["do"] for event in events] == steps.split()


def test_a_model_that_takes_an_answer_from_ask_is_pointed_to_choose(context, model, situation):
    model.replies = ["name = ask('Which?')\nclean(name)", "clean(choose('Which?', ['den']) or 'den')", YES]
    teach("clean what I pick", TeachOptions(situation=situation, yes=True), context, Owner())
    assert "choose" in model.requests[1]["messages"][-1]["content"].partition("ask('Which?')")[2]


def test_an_owner_who_takes_an_answer_from_ask_is_pointed_to_choose(tmp_path):
    (file := tmp_path / "new.py").write_text("def it():\n    name = ask('Which?')\n    say(str(name))")
    assert "choose" in cli("skills", "import", file, "--state", tmp_path)[1]["message"]


def test_a_model_is_offered_only_what_the_body_can_do(context, model, situation):
    rehearsal = stored_rehearsal(context.library, situation)
    rehearsal = replace(rehearsal, experience=Experience(profile=RobotProfile(lacks=("vacuum",))))
    model.replies = ["clean('den')"]
    report = teaching.teach("tidy", TeachOptions(yes=True), context.library, context.settings, Owner(), rehearsal)
    prompt = "\n".join(message["content"] for message in model.requests[0]["messages"])
    assert "drive(" in prompt and not any(text in prompt for text in ("clean(", "edges(", "photo("))
    assert report["status"] == "refused" and "no vacuum" in report["message"]


@pytest.mark.parametrize(
    ("goal", "needed"),
    [
        ("go on patrol round the flat", "patrol_home("),
        ("clean the kitchen, then turn round", "turn("),
        ("find the cat and follow it", "follow("),
        ("go to the den and send me a picture", "photo("),
        ("ask me before you do the den", "choose("),
        ("remember where you are now", "remember("),
    ],
)
def test_the_on_board_planner_writes_the_newer_abilities(tmp_path, situation, goal, needed):
    with Context(tmp_path) as context:
        report = teach(goal, TeachOptions(situation=situation, yes=True), context, Owner())
    if report["status"] == "unavailable":
        pytest.skip(report["message"])
    assert report["status"] == "learned" and needed in report["code"]


@pytest.mark.parametrize(
    "waiting",
    [
        "while where('cat') == 'den': wait(1)",
        "while hour() < 11: wait(5)",
        "while choose('Ready?', ['yes'], 1) is None: pass",
    ],
)
def test_the_world_moves_on_while_a_rehearsed_skill_waits(context, situation, waiting):
    trace = rehearsed(context, situation, waiting, "clean('den')")
    assert trace.status == "done" and trace.events[-1]["do"] == "clean" and trace.minutes > 5


def test_a_loop_that_nothing_can_end_is_still_refused(context, situation):
    assert rehearsed(context, situation, "while True: wait(1)").error


def test_a_room_never_cleaned_is_not_said_to_have_waited_99_days(studio):
    with Context(studio) as context:
        lines = ["days = room('bathroom').days_since_clean", "say(f'Last cleaned {days:.0f} days ago.')", "wait(days)"]
        said, waited = rehearsed(context, None, *lines).events
    assert "never" in said["text"].lower() and "99" not in said["text"] and waited["minutes"] == 99


def test_skills_stored_under_schema_4_with_a_primitives_name_keep_working(tmp_path, situation):
    sources = {"follow": "def follow():\n    say('mine')", "outer": "def outer():\n    follow()\n    turn(5)"}
    with Context(tmp_path / "new") as context:
        for name, source in sources.items():
            context.library.put(name, parse_skill(source), name, "")
        rows = context.database.read("SELECT * FROM skill_versions")
    with closing(sqlite3.connect(tmp_path / "state.db")) as old:
        old.executescript(";".join([*sum(schema.MIGRATIONS[:4], ()), "PRAGMA user_version = 4"]))
        old.executemany(f"INSERT INTO skill_versions VALUES ({', '.join('?' * len(rows[0]))})", rows)
        old.commit()
    with Context(tmp_path) as context:
        steps = {
            goal: [event["do"] for event in skills.rehearse(context, goal, situation=situation)["events"]]
            for goal in ("outer", "follow me")
        }
    assert steps == {"outer": ["say", "turn"], "follow me": ["follow"]}


@pytest.mark.parametrize(
    ("code", "known"),
    [
        ("clean('den', 2, 'max')", "clean_rooms"),
        ("[edges(each) for each in rooms()]", "clean_edges"),
        ("go('table')", "go_to"),
        ("[clean(each) for each in within(12)]", "clean_for"),
        ("clean('den'); dock(); wait(3)", None),
        ("clean(max(rooms(), key=lambda each: each.dirt))", None),
    ],
)
def test_a_rewording_is_told_from_a_new_behaviour(context, situation, code, known):
    call = Behaviours(context.library, stored_rehearsal(context.library, situation)).known_call(program(context, code))
    assert (call and call.name) == known


def test_the_curriculum_sets_only_what_the_body_can_do_and_the_library_cannot(context, situation):
    rehearsal = stored_rehearsal(context.library, situation)
    rehearsal = replace(rehearsal, experience=Experience(profile=RobotProfile(lacks=("vacuum",))))
    context.library.put("greet", parse_skill("def greet():\n    'Say hello.'\n    say('hello')"), "", "")
    known = Behaviours(context.library, rehearsal)
    curriculum = Curriculum(context.library, rehearsal, known, 0, any_primitive=True)
    exercises = [curriculum.next_exercise() for _ in range(20)]
    used = {name for each in exercises for name in each.reference.primitives}
    assert "follow" in used and not used & {"clean", "edges", "spot", "photo"}
    assert any(each.parts == {"say hello": "greet()"} for each in exercises)
    assert not any(known.known_call(each.reference) for each in exercises)


def test_practice_keeps_a_rewording_as_a_phrase_and_tries_new_skills_in_physics(studio):
    with Context(studio, Settings(budget=Budget(calls=5))) as context:
        report = practice(context, random=True, yes=True, seed=1)
        if report["status"] == "unavailable":
            pytest.skip(report["message"])
        home, results = stored_rehearsal(context.library).today, {row["result"]: row for row in report["practised"]}
        phrase = next(row for result, row in results.items() if "phrase" in result)
        assert context.library.program_for(phrase["goal"], home).name == phrase["result"].split()[-1]
        assert len(context.database.read("SELECT * FROM skills")) == report["verified"]
        kept = context.library.program_for(results["approved"]["goal"], home)
        assert "physics" in [row["kind"] for row in context.library.evidence(kept)]


def test_free_moves_that_use_up_the_budget_end_on_the_dock(tmp_path):
    options = RunOptions(body=BodyOptions(str(write_world(tmp_path)), camera=False))
    with Context(tmp_path, Settings(budget=Budget(minutes=1.5))) as context:
        report = run_goal("circle", options, context, program(context, "drive(1)", "steer(0.1, 30, 600)"))
    assert (report["status"], report["docked"]) == ("over_budget", True)
