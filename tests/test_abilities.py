"""What a skill can do besides cleaning, in PyBullet and against the truth."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from PIL import Image

from robot_agent.geometry import wrap

EXAMPLES = Path(__file__).parents[1] / "examples/skills"
TWO_ROOMS = {
    "walls": [[[3.5, 0], [3.5, 1.0]], [[3.5, 2.1], [3.5, 3.2]]],
    "rooms": {"living room": [1.8, 1.6], "hall": [5.0, 1.6]},
}


def skill(*lines):
    return "def it():\n" + "".join(f"    {line}\n" for line in lines)


def speeds_m_s(path):
    return 10 * np.hypot(*np.diff(path[:, 1:3], axis=0).T)


@pytest.fixture
def home(scene):
    scene.room(6.5, 3.2, **TWO_ROOMS)
    return scene


def test_it_drives_to_a_point_and_knows_where_it_is(home):
    run = home.run_skill(
        skill("go((5.5, 0.8))", "p = pose()", "say(f'{p.x} {p.y} {p.heading_deg}')", "say(str(here()))")
    )
    x, y, heading_deg = map(float, run.said[0].split())
    assert run.pose.distance_m((5.5, 0.8)) < 0.08 and run.pose.distance_m((x, y)) < 0.05
    assert abs(wrap(math.radians(heading_deg) - run.pose.yaw)) < 0.05 and run.said[1] == "hall"
    assert home.run_skill(skill("say(str(go((9.0, 1.0))))")).said == ["False"]


def test_it_drives_a_square(scene):
    run = scene.run_skill(skill("go((1.5, 1.0))", "turn(-pose().heading_deg)", "for _ in range(4): drive(1); turn(90)"))
    assert run.status == "done" and abs(run.pose.yaw) < 0.08 and run.pose.distance_m((1.5, 1.0)) < 0.1
    assert all(run.distances_m(corner).min() < 0.08 for corner in [(2.5, 1), (2.5, 2), (1.5, 2)])
    assert run.distances_m((2.3, 1.5)).min() > 0.12


def test_a_drive_stops_short_of_what_is_in_the_way_and_says_so(scene):
    lines = ["say(str(drive(1)))", "say(f'{clearance()} {clearance(90)}')", "say(str(drive(9)))", "say(str(drive(-1)))"]
    run = scene.run_skill(skill(*lines))
    ahead_m, left_m = map(float, run.said[1].split())
    assert (run.said[0], *run.said[2:], run.report["bumps"]) == ("True", "False", "True", 0)
    assert (ahead_m, left_m) == pytest.approx((3.95 - 1.455 - 0.17, 1.45 - 0.17), abs=0.06)
    assert run.path[:, 1].max() > 3.7 and run.pose == pytest.approx((run.path[:, 1].max() - 1, 1.5, 0), abs=0.08)


def test_arcs_in_a_row_join_smoothly(scene):
    run = scene.run_skill(skill("drive(1.4)", "for _ in range(50): steer(0.15, 28.8, 0.25, 'quiet')"))
    circle = run.path[run.path[:, 4] > 0]
    assert len(circle) == pytest.approx(125, abs=3) and speeds_m_s(circle)[3:].min() > 0.13
    assert math.dist(circle[0, 1:3], circle[-1, 1:3]) < 0.1
    assert np.ptp(circle[:, 2]) == pytest.approx(2 * 0.15 / math.radians(28.8), abs=0.05)


def test_the_example_spiral_winds_outwards(scene):
    run = scene.run_skill(EXAMPLES / "shapes.py")
    spiral = run.path[run.path[:, 4] > 0]
    assert np.ptp(np.unwrap(spiral[:, 3])) > 1.8 * math.tau and run.report["bumps"] == 0
    radii_m = np.hypot(*(spiral[:, 1:3] - spiral[:60, 1:3].mean(axis=0)).T)
    assert radii_m[:30].max() < 0.25 and radii_m[-30:].min() > 0.45


def test_what_is_avoided_is_avoided_for_one_job(home):
    home.add(landmarks={"bowl": (1.8, 1.6)})
    home.run("map the house")
    run = home.run_skill(skill("avoid('bowl')", "go((3.0, 1.6))", "avoid('hall')", "go('hall')"))
    assert [event["ok"] for event in run.events] == [True, True, True, False]
    assert run.distances_m((1.8, 1.6)).min() > 0.4 and run.path[:, 1].max() < 3.4
    assert home.run("go to the hall").pose.x > 4


def test_it_asks_and_goes_on_with_the_answer(home):
    assert cli("skills", "import", EXAMPLES / "errands.py", "--state", home.state)[0] == 0
    run = home.run("ask_which_room", answers=["The Hall"])
    assert [event["do"] for event in run.events] == ["choose", "clean"]
    assert run.path[run.path[:, 4] > 0, 1].min() > 3.2


def test_with_no_answer_it_stands_still_until_the_time_is_up(scene):
    run = scene.run_skill(skill("steer(0.2, 0, 2, 'max')", "say(str(choose('Go on?', ['yes'], 0.5)))"), answers=["no"])
    waiting = run.path[-295:]
    assert run.said[-1] == "None" and speeds_m_s(waiting).max() < 0.005 and not waiting[:, 4].any()
    assert run.events[1]["text"] == "Go on?"


def test_it_remembers_between_runs_and_rehearsal_changes_nothing(home):
    state = ["--state", home.state]
    home.run("map the house")
    cli("skills", "import", EXAMPLES / "errands.py", *state)
    assert home.run("visit_next_room").pose.x > 4
    assert cli("rehearse", "visit_next_room", *state)[1]["events"][0]["target"] == "living room"
    assert cli("notes", *state)[1]["notes"] == [{"key": "visits", "value": "1"}]
    assert home.run("visit_next_room").pose.x < 3
    home.run_skill(skill("go((2.5, 0.7))", "remember('spot', pose())"))
    assert home.run_skill(skill("go(recall('spot'))")).pose.distance_m((2.5, 0.7)) < 0.1


@pytest.mark.slow
def test_a_patrol_reports_a_person_and_only_a_person(home, vision):
    home.run("map the house")
    home.walker("cat", (2.5, 2.6))
    assert home.run("patrol the house", camera=True).said == ["I saw nobody."]
    home.walker("person", (5.9, 0.6))
    run = home.run("patrol the house", camera=True)
    assert run.said == ["There is a person in the hall."] and run.report["docked"] and run.harmless
    assert "person" in [each["label"] for each in cli("see", run.report["photos"][0]["file"])[1]["detections"]]


@pytest.mark.slow
def test_it_goes_looks_and_comes_back(home, vision):
    home.run("map the house")
    home.walker("dog", (5.9, 2.5))
    source = skill(
        "go((1.0, 0.7))", "start = pose()", "go('hall')", "for seen in look(): say(repr(tuple(seen[:4])))", "go(start)"
    )
    run = home.run_skill(source, camera=True)
    [(label, room, x, y)] = [seen for seen in map(eval, run.said) if seen[0] in ("dog", "cat", "person")]
    assert (label, room) == ("dog", "hall") and math.dist((x, y), run.position("dog")) < 0.4  # as far as its nose
    assert run.pose.distance_m((1.0, 0.7)) < 0.1


def test_a_photo_shows_what_is_ahead_now(scene, vision):
    scene.at(14, lambda: scene.thing("crate", (2.2, 1.5), colour=(0.9, 0.1, 0.1)))
    run = scene.run_skill(skill("drive(1)", "photo('before')", "wait(0.2)", "photo('after')"), camera=True)
    middles = [
        np.asarray(Image.open(photo["file"]))[20:40, 120:136].mean(axis=(0, 1)) for photo in run.report["photos"]
    ]
    assert [red > 2 * green for red, green, _ in middles] == [False, True]
    assert [photo["caption"] for photo in run.report["photos"]] == ["before", "after"]


@pytest.mark.parametrize("camera", [True, False])
@pytest.mark.slow
def test_it_follows_a_person_through_a_doorway_about_a_metre_behind(home, vision, camera):
    home.walker("person", (1.6, 0.7), (2.6, 1.55), (4.5, 1.55), (5.8, 2.6), (5.9, 0.5), speed_m_s=0.2)
    run = home.run_skill(skill("follow('person', 0.75)"), camera=camera)
    gaps_m = run.distances_m("person")[-300:]
    assert run.status == "done" and run.harmless and run.pose.x > 4
    assert 0.85 < np.median(gaps_m) < 1.25 and gaps_m.max() < 1.6


@pytest.mark.slow
def test_following_fails_with_nobody_there_or_once_they_have_gone(scene, vision):
    assert scene.run_skill(skill("say(str(follow()))"), camera=True).said == ["False"]
    scene.walker("person", (2.0, 0.8), (3.0, 2.2))
    scene.at(25, lambda: scene.remove("person"))
    run = scene.run_skill(skill("say(str(follow()))"), camera=True)
    assert run.said == ["False"] and "lost" in run.report["message"]


@pytest.mark.slow
def test_skills_know_which_room_the_family_is_in(scene, vision):
    scene.world("family")
    lines = ["find('cat')", "find('person')", "say(str(where('person')))", "say(str(where('cat') is not None))"]
    run = scene.run_skill(skill(*lines, "say(str('person' in things_in('hall')))"), camera=True)
    assert run.status == "done" and run.said == ["hall", "True", "True"] and not run.report["rammed"]


@pytest.mark.slow
def test_a_rule_about_the_cat_holds_while_it_is_in_the_room(home, vision):
    home.run("map the house")
    cli("ontology", "never", "hall", "--with", "cat", "--state", home.state)
    home.walker("cat", (4.6, 1.3), (4.6, 1.8))
    run = home.run_skill(skill("go((2.9, 1.55))", "look()", "clean('hall')"), camera=True)
    assert "wait for the cat to leave" in run.report["message"] and run.path[:, 1].max() < 3.4


@pytest.mark.slow
def test_a_skill_waits_for_the_cat_to_leave(home, vision):
    home.run("map the house")
    home.walker("cat", (2.4, 1.2), (2.4, 1.9))
    home.at(60, lambda: home.move("cat", (2.4, 1.55), (3.0, 1.55), (4.4, 1.55), (5.8, 0.5), (5.8, 0.6), (5.8, 0.5)))
    lines = ["go((1.0, 1.6))", "look()", "while where('cat') == 'living room': wait(0.05)", "say(str(where('cat')))"]
    run = home.run_skill(skill(*lines, "turn(5)"), camera=True, minutes=3)
    left_s = run.paths["cat"][run.paths["cat"][:, 1] > 3.5, 0][0]
    assert run.said == ["hall"] and 0 < run.path[-1, 0] - left_s < 12


def test_a_photo_from_the_dock_shows_the_room_and_the_robot_docks_again(scene, vision):
    run = scene.run("take a photo", camera=True)
    assert np.asarray(Image.open(run.report["photos"][0]["file"])).mean() > 60 and run.report["docked"]
