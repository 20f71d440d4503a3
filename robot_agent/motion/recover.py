"""Gets the robot loose after a bump, a cliff or a standstill, a bounded number of times."""

from robot_agent.body import TICK_S
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError
from robot_agent.safety.records import Wish

BACK_OFF_M = 0.06
BACK_OFF_M_S = 0.1
MORE_BACK_OFFS = 3
TURN_RAD_S, TURN_S = 1.0, 1.5
MAX_TRIES = 12  # in a row, without getting away
SAME_PLACE_M = 0.25


def recover(pilot: Pilot) -> Behaviour[None]:
    pose = pilot.belief.pose
    pilot.setbacks.append(pose.xy)
    recent = pilot.setbacks[-MAX_TRIES:]
    if len(recent) == MAX_TRIES and all(pose.distance_m(point) < SAME_PLACE_M for point in recent):
        raise StuckError(
            f"Stuck at ({pose.x:.1f}, {pose.y:.1f}) after {MAX_TRIES} tries. Please free the robot.", pose.xy
        )
    yield from back_off(pilot)


def back_off(pilot: Pilot) -> Behaviour[None]:
    """Until the bumper and the cliff sensors are clear."""
    if any(pilot.percept.cliffs):
        yield from _undo_turn(pilot)
    wheels = pilot.belief.calibrator.wheels
    yield from back_up(pilot, BACK_OFF_M + max(wheels.ahead.x, 0) * any(pilot.percept.cliffs))
    yield from pilot.settle()
    for _ in range(MORE_BACK_OFFS):
        if any(pilot.percept.cliffs):
            yield from back_up(pilot, BACK_OFF_M / 2)
            yield from pilot.settle()
    for _ in range(round(TURN_S / TICK_S)):
        cliffs = zip(pilot.profile.cliff_bearings_rad, pilot.percept.cliffs, strict=False)
        bearing = next((bearing for bearing, over_air in cliffs if over_air), pilot.percept.bump_rad)
        if bearing is None:
            return
        yield Wish(0.0, -TURN_RAD_S if bearing > 0 else TURN_RAD_S)


def _undo_turn(pilot: Pilot) -> Behaviour[None]:
    """A robot that met the edge in a turn has unchecked floor straight behind it, so it goes back the way it came."""
    before = pilot.before_cliff
    for _ in range(round(TURN_S / TICK_S)):
        back = pilot.percept.odometry.then(pilot.belief.calibrator.wheels.ahead).to(before)
        if abs(back.yaw) < TURN_RAD_S * TICK_S:
            return
        back_m = min(back.x, 0.0)
        seconds = max(-back_m / BACK_OFF_M_S, abs(back.yaw) / TURN_RAD_S)
        yield Wish(back_m / seconds, back.yaw / seconds)


def back_up(pilot: Pilot, distance_m: float) -> Behaviour[None]:
    start, delay_s = pilot.belief.pose, pilot.belief.calibrator.wheels.delay_s
    for _ in range(round((distance_m / BACK_OFF_M_S + 0.6 + delay_s) / TICK_S)):
        if start.to(pilot.belief.pose).x < -distance_m:
            return
        yield Wish(-BACK_OFF_M_S)
