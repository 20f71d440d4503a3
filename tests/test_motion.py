"""Cleaning plans: their order, their shape, and when the vacuum may run."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from helpers import coverage, run, truth, write_world
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import PROFILE, true_floor
from robot_agent_sim.worldfile import load_world
from scipy.spatial.distance import cdist

from robot_agent.belief.experience import Experience
from robot_agent.belief.trail import erase
from robot_agent.geometry import length_m
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import parse_skill
from robot_agent.motion.cover import known_part, plan_cover
from robot_agent.motion.tour import shortest_tour
from robot_agent.rehearsal.everywhere import power_everywhere
from robot_agent.situation import Situation

BOXES = st.fixed_dictionaries(
    {
        "at": st.lists(st.floats(1.2, 2.8), min_size=2, max_size=2),
        "size": st.lists(st.floats(0.1, 0.8), min_size=2, max_size=2),
        "yaw_deg": st.integers(0, 89),
    }
)


def floor_of(folder, furniture=()):
    return true_floor(load_world(str(write_world(folder, 4.0, 3.0, furniture=list(furniture))), PROFILE.radius_m))


@pytest.mark.parametrize("seed", range(5))
def test_a_tour_of_a_few_strokes_is_the_shortest_there_is(seed):
    cost = cdist(*[np.random.default_rng(seed).uniform(0, 4, (14, 2))] * 2)
    tours = np.array(
        [(0, *np.add(order, ways), 12) for order in permutations(range(2, 12, 2)) for ways in product((0, 1), repeat=5)]
    )
    tour = shortest_tour(cost)
    assert (tour[0], tour[-1], sorted(tour // 2)) == (0, 12, list(range(7)))
    assert cost[tour[:-1] ^ 1, tour[1:]].sum() == pytest.approx(cost[tours[:, :-1] ^ 1, tours[:, 1:]].sum(axis=1).min())


@settings(max_examples=20)
@given(st.lists(BOXES, max_size=4))
def test_a_plan_keeps_off_any_furniture_and_sweeps_the_floor(tmp_path_factory, furniture):
    floor = floor_of(tmp_path_factory.mktemp("room"), furniture)
    points = plan_cover(floor, floor.grid.free, 0, "all").points
    erase(missed := floor.sweepable.copy(), floor.frame, points, PROFILE.swath_m / 2)
    assert floor.clear_m[floor.frame.index(points)].min() >= PROFILE.radius_m - floor.frame.cell_m
    assert missed.sum() < 0.02 * floor.sweepable.sum()


def test_an_empty_room_gets_straight_lanes_that_hardly_overlap(tmp_path):
    floor = floor_of(tmp_path)
    points = plan_cover(floor, floor.grid.free, 0, "all").points
    steps = np.abs(np.diff(points, axis=0))[floor.clear_m[floor.frame.index(points[1:])] > 0.7]
    assert (steps.min(axis=1) < 0.03 * steps.max(axis=1)).mean() > 0.9
    assert floor.sweepable.sum() * floor.frame.cell_m**2 / (PROFILE.swath_m * length_m(points)) > 0.88


def test_a_plan_ends_where_it_would_skirt_floor_that_is_not_yet_seen(tmp_path):
    floor = floor_of(tmp_path, [{"at": [3.5, 2.5], "size": [1.0, 1.0]}])
    path = plan_cover(floor, floor.grid.free, 0, "all")
    assert len(known_part(floor, path).points) == len(path.points)
    unseen = replace(floor, grid=replace(floor.grid, occupied=floor.grid.occupied & ~floor.disc((3.4, 2.4), 0.6)))
    known = known_part(unseen, path).points
    assert np.hypot(*(known[-1] - (3.4, 2.4))) < 1 and len(known) < len(path.points)


@pytest.mark.parametrize(
    ("body", "power"),
    [
        ("for each in rooms():\n        clean(each)", "normal"),
        ("say('Off I go')\n    for each in rooms():\n        clean(each, power='quiet')", "quiet"),
        ("for each in rooms():\n        go(each)", None),
        ("clean('room 1')", None),
        ("for each in rooms()[1:]:\n        clean(each)", None),
        ("for each in rooms():\n        if each.floor == 'hard':\n            clean(each)", None),
        ("for each in rooms():\n        clean(each, power='max' if each.floor == 'carpet' else 'quiet')", None),
        ("wait(30)\n    for each in rooms():\n        clean(each)", None),
    ],
)
def test_only_a_skill_that_cleans_every_room_at_once_may_vacuum_as_it_explores(sandbox, body, power):
    program = Program((parse_skill(f"def skill():\n    {body}"),), {})
    assert power_everywhere(program, Situation(rooms={}), sandbox, Experience()) == power


def test_exploring_vacuums_for_a_whole_clean_and_not_for_one_room(tmp_path):
    world, shares = write_world(tmp_path, 4.0, walls=[[[2, 0], [2, 1.6]]]), {}
    for goal in ("clean room 2", "clean the house"):
        assert run(goal, world, tmp_path / goal, out=tmp_path / "out")["status"] == "done"
        shares[goal] = truth(tmp_path / "out")[:80, 4].mean()
    assert shares["clean room 2"] == 0 and shares["clean the house"] > 0.5
    assert coverage(world, tmp_path / "out") > 0.98
