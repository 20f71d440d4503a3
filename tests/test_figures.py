"""The simulator's people, cats and dogs, as the real detector sees them."""

import numpy as np
import pytest
from figures import frames, names
from robot_agent_sim.figures import figure
from robot_agent_sim.movers import SHAPES, Mover, Walker, corners_of
from robot_agent_sim.physics import Physics, floor_slabs
from robot_agent_sim.scenery import CAMERA, Scenery
from robot_agent_sim.worldfile import load_world

from robot_agent.geometry import Pose
from robot_agent.perception.vision import Vision

FAR_AWAY = Pose(-9, -9)


@pytest.fixture
def studio_scenery():
    world, rng = load_world("studio", 0.17), np.random.default_rng(0)
    physics = Physics(world, False)
    yield Scenery(physics.call, world, floor_slabs(world), rng), rng
    physics.close()


@pytest.mark.parametrize("kind", ["person", "cat", "dog"])
def test_the_detector_names_a_figure_from_its_pixels(vision, kind):
    said = [names(Vision(CAMERA), frame) for frame, _ in frames(kind, 0.8, 2.5, 9, seed=200)]
    assert sum(kind in each for each in said) >= 5 and sum(bool(each - {kind}) for each in said) <= 1


def test_nobody_is_seen_in_an_empty_home(vision):
    assert not any(names(Vision(CAMERA), frame) for frame, _ in frames(None, 0.3, 5, 9, seed=200))


@pytest.mark.parametrize("kind", SHAPES)
def test_a_figure_is_as_large_as_its_boxes_which_the_lidar_sees(kind):
    boxes = np.concatenate([part.vertices() for part in SHAPES[kind]])
    looks = np.concatenate([piece.vertices + np.insert(piece.joint_m, 1, 0) for piece in figure(kind).pieces])
    assert (looks.min(axis=0) < boxes.min(axis=0) + 0.02).all() and (looks.max(axis=0) > boxes.max(axis=0) - 0.03).all()
    assert len(corners_of(Walker(kind, np.zeros((1, 2)), 0.3), 0.09))


def test_figures_and_views_leave_the_cameras_noise_alone(studio_scenery):
    scenery, rng = studio_scenery
    state = rng.bit_generator.state
    last = scenery.view((2, 1.5, 3), (2, 1.5, 0), (160, 90))
    for k, mover in enumerate(
        [*(Walker(kind, np.zeros((1, 2)), 0.3) for kind in SHAPES), Mover(SHAPES["cat"], Pose())]
    ):
        mover.pose = Pose(0.8 + 0.55 * k, 1.5, 1.57)
        scenery.add(mover)
        before, last = last, scenery.view((2, 1.5, 3), (2, 1.5, 0), (160, 90))
        assert last.shape == (90, 160, 3) and (last != before).any()
    assert rng.bit_generator.state == state


def test_a_walker_takes_up_a_new_round_at_once_and_a_plain_mover_stays():
    walker, box = Walker("dog", np.zeros((1, 2)), 0.5), Mover(SHAPES["dog"], Pose(1, 2))
    walker.step(0, 0.1, FAR_AWAY, 0.17)  # it begins a rest
    walker.walk(np.array([(1.0, 1.0), (2.0, 1.0)]))
    for mover in (walker, box):
        mover.step(0.1, 0.1, FAR_AWAY, 0.17)
    assert walker.pose == pytest.approx((1.05, 1, 0)) and box.pose == Pose(1, 2)
