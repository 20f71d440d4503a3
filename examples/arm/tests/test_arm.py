import math
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1]


@pytest.fixture
def scene(scene):
    scene.robot = "arm"
    scene.world(EXAMPLE / "home.yaml")
    return scene


@pytest.mark.parametrize("camera", [False, True])
def test_the_cup_is_carried_to_the_other_room(scene, camera):
    run = scene.run_skill("def it():\n    pick('cup')\n    place('living room')", camera=camera)
    assert run.status == "done" and run.report["docked"]
    assert math.dist(run.position("cup"), (1.8, 1.6)) < 0.15
    _, x, _, _, z = run.paths["cup"].T
    assert z[(x > 2.5) & (x < 4.5)].min() > 0.12 and z[-1] < 0.04


def test_an_errand_asks_in_each_room_and_fetches(scene):
    run = scene.run_skill(EXAMPLE / "errands.py", answers=["cup", "block"])
    assert run.status == "done"
    assert run.position("cup")[0] < 3.5 < run.position("block")[0]


def test_a_thing_that_has_gone_is_not_claimed(scene):
    scene.add(landmarks={"spoon": (2.8, 2.0)})
    run = scene.run("pick up the spoon")
    assert run.status == "failed" and "isn't there" in run.report["message"]


def test_it_has_no_vacuum(scene):
    run = scene.run("clean the house")
    assert run.status == "failed" and "no vacuum" in run.report["message"]
    assert run.distances_m(run.pose.xy).max() < 0.01
