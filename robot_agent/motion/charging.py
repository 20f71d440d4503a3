"""Keeps the battery up: home to charge when it is low, and off the dock again."""

from robot_agent.belief.battery import RESUME_PERCENT
from robot_agent.motion.barriers import in_the_way_home
from robot_agent.motion.dock import NO_WAY, dock, undock
from robot_agent.motion.pilot import Behaviour, Pilot, StuckError
from robot_agent.motion.touching import touch_mirrors
from robot_agent.safety.records import Wish

FULL_PERCENT = 99.0
STALLED_CHARGE_S = 1800.0


def go_home(pilot: Pilot) -> Behaviour[None]:
    if trouble := (yield from dock(pilot)):
        floor_map = pilot.belief.floor_map
        closed = [room.name for room in floor_map.rooms.all if room.key in floor_map.barred]
        ruled = f" A house rule keeps it out of: {', '.join(closed)}." if closed else ""
        if trouble == NO_WAY and floor_map.avoided & floor_map.areas.keys():
            survey, drawn = pilot.survey(), floor_map.snapshot()
            if names := (yield from pilot.wait_for(lambda: in_the_way_home(survey.floor("avoided"), drawn))):
                trouble = f"The way to the dock is cut off by {' and '.join(names)}. Lift it, or carry the robot."
        raise StuckError(f"Couldn't get home and charge.{ruled} {trouble}")


def charge(pilot: Pilot, to_percent: float = FULL_PERCENT) -> Behaviour[None]:
    battery = pilot.belief.battery
    yield from go_home(pilot)
    best, best_s = battery.percent, pilot.percept.time_s
    if not pilot.has_dock:
        raise StuckError("This robot has no dock. Please charge it by hand.")
    pilot.activity = "charging"
    while battery.percent < to_percent:
        if battery.percent > best + 0.5:
            best, best_s = battery.percent, pilot.percept.time_s
        if pilot.percept.time_s > best_s + STALLED_CHARGE_S:
            if battery.percent >= RESUME_PERCENT:  # an old battery never reads full
                return
            raise StuckError("The battery isn't charging. Check the dock's plug and contacts.")
        yield Wish()
        if not pilot.percept.docked:
            yield from go_home(pilot)
            pilot.activity = "charging"


def get_ready(pilot: Pilot, activity: str) -> Behaviour[None]:
    if pilot.battery_low():
        pilot.recharges += 1
        yield from charge(pilot, RESUME_PERCENT)
    pilot.activity = activity
    yield from undock(pilot)
    yield from touch_mirrors(pilot)
