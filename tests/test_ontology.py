import contextlib
from datetime import datetime

import pytest
import yaml
from helpers import cli, run, teach, truth
from hypothesis import given
from hypothesis import strategies as st

from robot_agent.errors import InputError
from robot_agent.files import validate
from robot_agent.learning.teaching import TeachOptions
from robot_agent.operations import rules as ontology
from robot_agent.operations import skills
from robot_agent.owner import Owner
from robot_agent.rules.ontology import Ontology
from robot_agent.situation import Situation


def at(hour, minute=0):
    return datetime(2026, 3, 2, hour, minute).timestamp()


def test_never_during_naps_holds_on_the_floor_and_says_how_to_comply(studio, tmp_path):
    for words in (["define", "naps", "1pm-3pm"], ["never", "bathroom", "--during", "naps"]):
        assert cli("ontology", *words, "--state", studio)[0] == 0
    assert "no room" in cli("ontology", "never", "garage", "--state", studio)[1]["message"]
    assert cli("rooms", "name", "bathroom", "nursery", "--state", studio)[0] == 0
    report = run("go to the nursery", "studio", studio, clock_s=at(14), out=tmp_path)
    assert report["status"] == "failed" and "wait until 15:00" in report["message"]
    assert truth(tmp_path)[:, 1].max() < 3.4
    report = run("clean the nursery", "studio", studio, clock_s=at(12, 59))
    assert "Never nursery during naps" in report["message"] and report["docked"]
    assert run("go to the nursery", "studio", studio, clock_s=at(15, 1))["status"] == "done"


def test_words_and_prerequisites_shape_a_plan(context, situation):
    ontology.define(context, "wet rooms", ["bathroom", "kitchen"])
    ontology.define(context, "snug", ["den"])
    ontology.require(context, "kitchen", after="snug")

    def rehearsed(goal):
        report = skills.rehearse(context, goal, situation=situation)
        return [event["target"] for event in report["events"] if event["ok"]], report["preview"][-1]

    assert rehearsed("clean the house")[0] == ["den", "kitchen", "bathroom"]
    assert rehearsed("clean the Wet Rooms") == (
        ["bathroom"],
        "Clean kitchen only after snug. To comply, clean the den first.",
    )
    with pytest.raises(InputError, match="after itself"):
        ontology.require(context, "snug", after="kitchen")


def test_teaching_what_is_always_forbidden_is_refused(context, situation):
    ontology.never(context, "den")
    report = teach("clean the den", TeachOptions(situation=situation, yes=True), context, Owner())
    assert (report["status"], report["message"]) == ("refused", "Never den. To comply, leave out the den.")


def test_a_file_comes_back_as_it_went(context, tmp_path):
    content = {
        "version": 1,
        "times": {"night": "22:00-06:30"},
        "prohibitions": [{"place": "everywhere", "during": "night", "power": "max"}],
    }
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(content), "utf-16")
    ontology.import_rules(context, tmp_path / "rules.yaml")
    assert content.items() <= yaml.safe_load(ontology.export_rules(context)["code"]).items()
    with pytest.raises(InputError, match="rules that use it"):
        ontology.forget(context, "night")


WORDS = st.sampled_from(["den", "kitchen", "everywhere", "naps", "13-15", "max", "(", 7])


@given(
    st.fixed_dictionaries(
        {
            "aliases": st.dictionaries(WORDS, WORDS, max_size=2),
            "groups": st.dictionaries(WORDS, st.lists(WORDS, max_size=2), max_size=2),
            "prohibitions": st.lists(st.fixed_dictionaries({"place": WORDS}, optional={"during": WORDS}), max_size=2),
            "prerequisites": st.lists(st.fixed_dictionaries({"place": WORDS, "after": WORDS}), max_size=3),
        }
    )
)
def test_any_ontology_is_refused_or_loses_no_room(content):
    from robot_agent.rehearsal.whatifs import stand_in

    with contextlib.suppress(InputError):
        rules, home = validate(Ontology, content, "it"), stand_in(["den", "kitchen"])
        assert sorted(rules.in_order(list(home.rooms), home)) == ["den", "kitchen"]
        assert rules.spell_out("clean the den (") and set(rules.barred_rooms(home)) <= home.rooms.keys()


def test_rooms_of_one_group_do_not_wait_for_each_other():
    rules = Ontology(groups={"zone1": ["kitchen", "loo"]}, prerequisites=[{"place": "everywhere", "after": "zone1"}])
    home = Situation(rooms={name: {"days_since_clean": 3} for name in ("den", "kitchen", "loo")})
    objects = [bool(rules.objection({"do": "clean", "target": room, "power": "max"}, home)) for room in home.rooms]
    assert objects == [True, False, False] and rules.in_order(list(home.rooms), home)[-1] == "den"
    assert rules.spell_out("clean zone1") == "clean kitchen and loo"
