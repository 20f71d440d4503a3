"""The on-board planner. Where a test runs the real model, it is a check of the plumbing and not a score."""

import ast
import contextlib
import random
from itertools import islice

import pytest
from helpers import cli, teach
from hypothesis import given
from hypothesis import strategies as st

from robot_agent.budget import Budget, Spending
from robot_agent.errors import InputError, SkillError
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.learning.teaching import TeachOptions
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.skill import parse_skill
from robot_agent.operations import skills, training
from robot_agent.operations.telling import tell
from robot_agent.owner import Owner
from robot_agent.perception.models.sessions import NoModelError
from robot_agent.planner.agreement import agreed
from robot_agent.planner.client import Sample
from robot_agent.planner.lesson import Lesson
from robot_agent.planner.loop import Planner
from robot_agent.planner.mentions import find_mentions, tokens
from robot_agent.planner.models import Settings
from robot_agent.planner.onboard import base
from robot_agent.planner.onboard.adapter import (
    SHIPPED,
    TRAINED_ON,
    Adapter,
    adapter_in_use,
    adapters_to_ask,
    api_digest,
)
from robot_agent.planner.onboard.constraints import Calls
from robot_agent.planner.onboard.signatures import signature_line
from robot_agent.planner.onboard.slots import TooLongError, decode, encode, mask
from robot_agent.planner.training.examples import exam, generate
from robot_agent.planner.training.grammar import Drawing
from robot_agent.planner.training.scoring import is_right

HOME = Vocabulary(["kitchen", "living room", "Zoë's room", "room 2"], ["dining table", "dog", "dog bowl"])
YES = '{"ok": true, "reason": "Fine."}'


@pytest.fixture
def ask(context, situation):
    try:
        base.Weights()
    except NoModelError as error:
        pytest.skip(str(error))

    def ask(goal, name=None, owner=None, **settings):
        chosen = settings or {"endpoint": None}
        return teach(goal, TeachOptions(name, situation, yes=owner is None), context, owner or Owner(), **chosen)

    return ask


def steps(report):
    return [(event["do"], event.get("target")) for event in report["events"]]


def test_the_adapter_was_trained_for_this_skill_api():
    assert Adapter.load(SHIPPED).card["api"] == api_digest(), "Add the change to the wording, and train again."


def test_the_data_repeats_from_its_seed_and_covers_the_api(sandbox):
    first, again = (list(islice(generate(3, sandbox), count)) for count in (30, 30))
    assert [e.written for e in first] == [e.written for e in again]
    rng = random.Random(0)
    trees = [ast.parse(Drawing(rng).goal().code) for _ in range(12_000)]
    assert {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)} >= set(TRAINED_ON)


def test_rehearsal_labels_an_equal_program_right_and_a_near_one_wrong(sandbox):
    example = next(e for e in exam() if e.slots.goal == "Only rooms where there's carpet")
    assert is_right(example, example.written.replace("== 'carpet'", "!= 'hard'"), sandbox)
    assert not is_right(example, example.written.replace("carpet", "hard"), sandbox)


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("the kitchn and the lounge", ["kitchen", "living room"]),
        ("under the table, then the dog's bowl", ["dining table", "dog bowl"]),
        ("ZOË\u2019S ROOM and room two", ["Zoë's room", "room 2"]),
        ("the coffee table in room 3", []),
        ("lunge at it", []),
    ],
)
def test_names_are_matched_to_the_home(goal, names):
    assert [mention.name for mention in find_mentions(tokens(goal), [*HOME.rooms, *HOME.things])] == names


def test_letters_go_in_and_names_come_back():
    slots = mask('Skip the kitchen, do the lounge and say "Job Done"', HOME, {})
    written = encode("clean('living room')\nsay('job done')", slots)
    assert (slots.text, written) == ('skip A, do B and say " job done "', "skip(A)\nclean(B)\nsay(' job done')")
    assert decode(written, slots).endswith("# \"lounge\" means living room\nclean('living room')\nsay('Job Done')")


@given(st.text(max_size=80), st.lists(st.sampled_from([*"ASXZ()'\n ,", "skip(", "clean(", "' kitchen A'"])))
def test_any_goal_is_masked_and_any_answer_is_read_or_refused(goal, pieces):
    with contextlib.suppress(TooLongError, SkillError):
        ast.parse(decode("".join(pieces), mask(f"{goal} kitchen dog", HOME, {"tidy up": "tidy_up()"})))


@pytest.mark.parametrize(
    ("goal", "samples", "status"),
    [
        ("the den, twice", [("clean('den', 2)", 0.5), ("clean('den', passes=2)", 0.4)], "ready"),
        ("the den, twice", [("clean('den', 2)", 0.5), ("cleen('den', 2)", 0.4)], "ready"),
        ("the den, twice", [("clean('den', 2)", 0.6), ("edges('den')", 0.1)], "ready"),
        ("the den, twice", [("clean('den', 2)", 0.6), ("edges('den')", 0.3)], "unclear"),
        ("the den, twice", [("cleen('den', 2)", 0.9), ("clean('den', 2)", 0.1)], "unclear"),
        ("the den, twice", [("clean('den', 2)", 0.5), ("edges('den')", 0.4)], "unclear"),
        ("Don't clean the kitchen, just the den", [("clean('kitchen')\nclean('den')", 1)], "unclear"),
        ("the den and the kitchen", [("clean('den')", 1)], "unclear"),
        ("the den, as I'm in the kitchen", [("# \"kitchen\" means nothing to act on\nclean('den')", 1)], "ready"),
        ("that will do", [("stop()", 0.5), ("clean('den')", 0.4)], "ready"),
        ("not from 1 to 3 pm", [("never('den', '13-15')", 0.5), ("never('den', '12-15')", 0.4)], "ready"),
        ("not from 1 to 3", [("never('den', '13-15')", 0.5), ("never('den', '1-3')", 0.4)], "unclear"),
        ("not at lunch", [("never('den', '12-13')", 0.5), ("never('den', '13-14')", 0.4)], "unclear"),
        ("Skip the kitchen, skip the den, do the rest", [("clean('den')\nclean('kitchen')", 1)], "unclear"),
        ("Don't skip the den", [("clean('den')", 1)], "ready"),
        ("the den and under the table", [("clean('den')", 1)], "unclear"),
        ("the den, 4 times", [("clean('den', 2)", 1)], "unclear"),
        ("drive to the moon", [("go('moon')", 1)], "unclear"),
    ],
)
def test_it_asks_when_samples_disagree_or_a_word_is_ignored(context, situation, goal, samples, status):
    rehearsal = stored_rehearsal(context.library, situation)
    examine = Planner(context.library, rehearsal, Spending(Budget()), print).examine
    assert agreed(Lesson(goal, "x"), [Sample(*sample) for sample in samples], examine, rehearsal).status == status


def test_it_teaches_with_no_endpoint_and_calls_what_was_taught(ask, context, situation):
    options = ["--situation", situation, "--state", context.state, "--yes"]
    status, report = cli("teach", "Don't clean the kitchen, just the den", "--name", "film night", *options)
    assert (status, report["llm_calls"], steps(report)) == (0, 1, [("clean", "den")])
    report = ask("do film night and then the loo")
    assert "film_night()" in report["code"] and steps(report) == [("clean", "den"), ("clean", "bathroom")]
    assert skills.show_skill(context, report["skill"])["author"] == "the on-board planner"


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("turn on the roomba", {"kind": "job", "reading": "I will clean kitchen, den and bathroom."}),
        ("I hoovered the den myself this morning", {"kind": "refused"}),
        ("I dropped a glass in the kitchen, there's bits everywhere", {"kind": "refused"}),
        ("never the den from 13 to 15", {"kind": "rule", "place": "den", "during": "13-15"}),
        ("quiet hours from 22 to 7", {"kind": "limit", "quiet_hours": "22-7"}),
        ("do the kitchen every weekday at 9:30", {"kind": "schedule", "at": "09:30"}),
        ("how's your battery?", {"answer": "My battery is at 80%."}),
    ],
)
def test_it_tells_the_kinds_of_sentence_apart(ask, context, situation, text, facts):
    context.settings = Settings()
    assert tell(context, text, dry_run=True, situation=situation).items() >= facts.items()


def test_a_correction_can_change_one_step_and_drop_another(ask):
    answers = ["no, twice, and skip the table", True]
    report = ask("do the kitchen and then under the table", owner=Owner(review=lambda _: answers.pop(0)))
    assert steps(report) == [("clean", "kitchen")] and report["events"][0]["passes"] == 2


def test_it_calls_a_function_that_it_has_only_read_about(ask, context):
    source = 'def sprinkle(room: RoomName, grams: int = 5) -> None:\n    "Scatter carpet freshener."\n    wait(grams)\n'
    assert signature_line(source) == "sprinkle(room, grams=5) Scatter carpet freshener"
    context.library.put("sprinkle", parse_skill(source), "", "the owner")
    assert steps(report := ask("scatter 12 grams of freshener in the den, then go to the kitchen"))[1][0] == "go"
    assert report["events"][0]["minutes"] == 12


PAINT = "def paint(room: RoomName, shade: Literal['pale', 'dark'], coats: int = 1, wet: bool = False): ..."


@pytest.mark.parametrize(
    ("written", "allowed"),
    [
        ("clean(A)\npaint(A, 'da", True),
        ("paint(A, ' pale', 2)\ndock()", True),
        ("paint(' shed', 'pale', wet=True)", True),
        ("repaint(3)", True),
        ("paint(A)", False),
        ("paint(2", False),
        ("paint(A, 'red", False),
        ("paint(A, 'pale', 2.", False),
        ("paint(A, 'pale')\npaint()", False),
    ],
)
def test_a_call_is_held_to_its_signature_while_it_is_written(written, allowed):
    assert Calls([PAINT]).may_begin(written) == allowed


def test_a_room_is_known_by_its_first_word_unless_that_is_just_a_word():
    slots = mask("there's mud by the blue one", Vocabulary(["mud room", "blue room"]), {})
    assert (slots.text, encode("clean('blue room')", slots)) == ("there's mud A by blue B one", "skip(A)\nclean(B)")


def test_an_adapter_of_the_first_format_comes_after_the_shipped_one(context):
    (folder := context.database.folder / "adapters").mkdir()
    Adapter(Adapter.load(SHIPPED).tensors, {"format": 1}).save(folder / "0001.safetensors")
    assert adapters_to_ask(context.state) == [SHIPPED, folder / "0001.safetensors"]


def test_it_takes_a_correction(ask):
    answers = ["no, the kitchen", True]
    assert steps(ask("give the den a clean", owner=Owner(review=lambda _: answers.pop(0)))) == [("clean", "kitchen")]


@pytest.mark.parametrize(
    ("goal", "answer"),
    [("Убери кухню", "only English"), ("nettoie la cuisine", "only English"), ("wait, " * 60, "too long")],
)
def test_what_it_cannot_read_gets_an_answer_and_no_guess(ask, goal, answer):
    report = ask(goal)
    assert report["status"] == "unclear" and answer in report["message"]


def test_it_hands_over_only_when_unsure(ask, model):
    model.replies = ["clean('den')", YES]
    assert ask("give the kitchen a clean", onboard_first=True)["status"] == "learned" and not model.requests
    assert ask("Убери den", onboard_first=True)["status"] == "learned" and model.requests


def test_a_worse_adapter_is_not_used_and_a_new_one_can_be_rolled_back(ask, context):
    shipped, state = Adapter.load(SHIPPED), context.state
    blank = Adapter({k: v * 0 if k.endswith(".b") else v for k, v in shipped.tensors.items()}, shipped.card)
    paper = [example for example in exam() if example.slots.goal == "Get yourself fully charged"]
    assert training.adopt(blank, [paper], context)["status"] == "failed" and adapter_in_use(state) == SHIPPED
    assert training.adopt(shipped, [paper], context)["status"] == "done" and adapter_in_use(state) != SHIPPED
    adapter_in_use(state).write_bytes(b"cut off")
    with pytest.raises(InputError, match="rollback"):
        ask("give the den a clean")
    assert training.train(context, rollback=True)["status"] == "done" and adapter_in_use(state) == SHIPPED


def test_training_learns_the_owners_words(ask, context, situation):
    pytest.importorskip("torch")
    from robot_agent.planner.training.lora import Lora
    from robot_agent.planner.training.rounds import pair_of

    source = 'def shoo() -> None:\n    "zibble"\n    dock()\n'
    context.library.put("shoo", parse_skill(source), "zibble", "the owner")
    [example] = training.own_examples(context)
    assert (example.slots.text, example.written) == ("zibble", "dock()")
    tensors, pair = Adapter.load(SHIPPED).tensors, pair_of(example)
    lora = Lora(0, tensors["vocabulary"].tolist(), tensors)
    before = lora.chances([pair])[0]
    lora.fit([pair] * 200, 5e-4, 0, lambda *_: None)
    assert before < 0.5 and lora.chances([pair])[0] > 0.9, "from a guess to a sure answer"
