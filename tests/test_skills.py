import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robot_agent.belief.experience import Experience
from robot_agent.errors import SkillError
from robot_agent.library import phrases
from robot_agent.library.builtin import built_in
from robot_agent.library.retrieval import Spelling, embedder
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.names import resolve
from robot_agent.rehearsal.trace import rehearse
from robot_agent.situation import Situation

HOME = phrases.Vocabulary(["kitchen", "Living Room", "room 1"], ["sofa"])
SITUATION = Situation(rooms={"kitchen": {"dirt": 0.9}, "den": {"dirt": 0.1}})


@pytest.fixture
def library(context):
    return context.library


def steps(sandbox, body):
    trace = rehearse(Program((parse_skill(f"def skill():\n    {body}"),), {}), SITUATION, sandbox, Experience())
    if trace.error:
        raise trace.error
    return trace.events


@pytest.mark.parametrize(
    ("goal", "call"),
    [
        ("Please vacuum the whole flat!", "clean_home()"),
        ("clean the kitchen, then the living room", "clean_rooms(names=['kitchen', 'Living Room'])"),
        ("clean room 12 2 times", "clean_rooms(names=['room 12'], passes=2)"),
        ("clean under the sofa", "clean_spot(target='sofa')"),
        ("go back to your dock", "go_home()"),
        ("don't clean the kitchen", None),
        ("clean the house except the kitchen", None),
        ("clean the sofa", None),
        ("clean the garage", None),
    ],
)
def test_only_a_known_phrase_runs_without_a_model(library, goal, call):
    program = library.known_goal(goal, HOME)
    assert (program and program.call) == call


@given(st.text(), st.text())
def test_any_phrase_and_goal_match_or_not(phrase, goal):
    arguments = phrases.match(phrase, {}, phrases.plain(goal), HOME)
    assert arguments is None or set(arguments) == set(phrases.slots(phrase))


@given(
    st.text() | st.lists(st.sampled_from(["def f", "(", ")", ":", "\n", " ", "x", "import x", "'", "\0"])).map("".join)
)
def test_any_source_parses_or_is_refused(source):
    with contextlib.suppress(SkillError):
        skill = parse_skill(source)
        assert parse_skill(skill.source) == skill


def test_names_forgive_typos_but_not_numbers():
    known = ["bathroom", "bedroom", "room 1", "room 12"]
    assert [resolve(name, known) for name in ("The BATHROM", "room 2", "ballroom")] == ["bathroom", None, None]


@pytest.mark.parametrize("name", built_in())
def test_built_in_skills_type_check(sandbox, library, name):
    sandbox.check(library.link(built_in()[name], {}))
    assert all(set(phrases.slots(p)) <= set(built_in()[name].parameters) for p in built_in()[name].phrases)


def test_a_skill_reads_the_home_and_acts(sandbox):
    [event] = steps(sandbox, "clean(max(rooms(), key=lambda r: r.dirt), power='max')")
    assert event == {"do": "clean", "target": "kitchen", "passes": 1, "power": "max", "ok": True}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while True: pass", "loop for ever"),
        ("while True: battery()", "10,000 times"),
        ("skill()", "recursed"),
        ("x = ['a' * 10**6 + str(k) for k in range(10**4)]", "memory"),
        ("open('notes.txt')", "can't use open"),
        ("import os", "can't import"),
        ("clean('den', 10**6)", "passes"),
        ("clean('den', power='ludicrous')", "power"),
        ("clean(('den', 1.0, 'hard', 1.0, 1.0))", "room"),
        ("wait(float('nan'))", "minutes"),
        ("launch()", "not in the skill API"),
        ("room('garage')", "no room called"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_bad_skill_ends_with_its_cause(sandbox, body, cause):
    with pytest.raises(SkillError, match=cause):
        steps(sandbox, body)
    assert steps(sandbox, "dock()")


def test_the_embedding_finds_a_skill_by_meaning(library):
    if isinstance(embedder(), Spelling):
        pytest.skip("the embedding model can't be downloaded here")
    assert library.nearest("you are low on power, top yourself up", 1)[0].name == "recharge"
