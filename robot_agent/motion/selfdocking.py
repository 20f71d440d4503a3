"""For a base that docks and undocks by itself, once it stands near the dock."""

from typing import Literal

from robot_agent.motion.pilot import Behaviour, Pilot
from robot_agent.safety.records import Wish

START_S, STILL_S, LONGEST_S = 8.0, 1.5, 90.0
STILL_M_RAD = 0.01


def let_base(pilot: Pilot, manoeuvre: Literal["dock", "undock"]) -> Behaviour[None]:
    """Until it has come to rest, soon after a success and later after a failure."""
    started_s = moved_s = pilot.percept.time_s
    last = pilot.percept.odometry
    while (now_s := pilot.percept.time_s) < started_s + LONGEST_S:
        if max(map(abs, last.to(pilot.percept.odometry))) > STILL_M_RAD:
            last, moved_s = pilot.percept.odometry, now_s
        if now_s > max(moved_s, pilot.held_s) + (STILL_S if pilot.percept.docked == (manoeuvre == "dock") else START_S):
            break
        yield Wish(manoeuvre=manoeuvre)
    yield from pilot.pause(0.3)  # so that another try is a new request
