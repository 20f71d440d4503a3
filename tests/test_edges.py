"""Meeting a stairwell in a turn, with only the safety filter and the way back out of it."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import write_world
from robot_agent_sim.body import open_body
from robot_agent_sim.flaws import Flaws

from robot_agent.belief.calibration.calibrator import Calibration, Calibrator
from robot_agent.body import TICK_S, BodyOptions, Command, Pose
from robot_agent.motion.pilot import Pilot
from robot_agent.motion.recover import back_off
from robot_agent.safety.filter import SafetyFilter
from robot_agent.safety.records import Snapshot, Wish
from robot_agent.safety.zones import KeepOut


def swerve(pilot, rng, outcomes):
    speed_m_s = rng.uniform(0.12, 0.3)
    straight = [Wish(speed_m_s)] * round(rng.uniform(0.15, 0.35) / speed_m_s / TICK_S)
    for wish in straight + [Wish(rng.choice([0, 0.05, 0.12, speed_m_s]), rng.choice([-2, -1, 1, 2]))] * 12:
        if any(pilot.percept.cliffs):
            yield from back_off(pilot)
            yield from pilot.pause(0.5)
            outcomes.append("stuck" if any(pilot.percept.cliffs) else "clear")
            return
        yield wish


def drive(body, calibration, rng, outcomes):
    belief = SimpleNamespace(calibrator=Calibrator(body.profile, calibration))
    pilot, safety = Pilot(belief, body.sense(), body.profile, None, None), SafetyFilter(body.profile, KeepOut())
    belief.pose = pilot.percept.odometry
    for wish in swerve(pilot, rng, outcomes):
        snapshot = Snapshot(pilot.percept.time_s, belief.pose, belief.pose, 0, wheels=belief.calibrator.wheels)
        body.act(command := safety.check(wish, pilot.percept, snapshot).command)
        pilot.take(body.sense())
        belief.calibrator.take(pilot.percept, command)
        belief.pose = pilot.percept.odometry


@pytest.mark.parametrize("flaws", [Flaws(), Flaws(0.1, 0.05, 0.03), Flaws(0.2, 0.1, 0.05)])
def test_it_neither_falls_nor_sticks_at_the_corner(tmp_path, flaws):
    world, rng = write_world(tmp_path, 5, 5, drops=[{"at": [3, 3], "size": [1, 1]}]), np.random.default_rng(0)
    body, outcomes = open_body(BodyOptions(str(world), camera=False), flaws), []
    known = Calibration(delay_s=flaws.reading_delay_s + flaws.command_delay_s, dead_band_m_s=flaws.dead_band_m_s)
    while len(outcomes) < 50:
        body.carry_to(Pose(2.5, 2.5, rng.uniform(-0.3, 1.87)).then(Pose(*rng.uniform((-0.42, -0.2), (-0.39, 0.2)))))
        for _ in range(5):
            body.sense(), body.act(Command())
        drive(body, known, rng, outcomes)
    assert not body.close(None)["fell"] and set(outcomes) == {"clear"}
