"""pick and place, for things that stand on the floor and are up to about 12 cm wide."""

# mypy: disable-error-code="empty-body, misc"
import math
from collections.abc import Generator
from typing import Any

from robot_agent.body import Pose
from robot_agent.primitives import Forecast, Result, Room, Target, Wish, a_place, a_thing, primitive
from robot_agent_arm.gripper import DROP_M, REACH_M

HAND_M = 0.29  # ahead of the robot's centre, at full reach
BESIDE_M = 0.2
PATIENCE_S, GRIP_S = 10.0, 0.8
HANDLING_MIN = 0.2
Steps = Generator[Any, None, Result]


@primitive(words="pick up {target}", target=a_thing, requires=("gripper",), phrases=("pick up {thing}",))
def pick(thing: Target) -> bool:
    """Drive to a small thing and pick it up. The robot carries one thing at a time."""


@pick.performs
def _pick(robot: Any, thing: str) -> Steps:
    if robot.pilot.percept.readings["holding"]:
        return Result(False, "the gripper is full")
    if thing not in robot.pilot.belief.situation().objects:
        return Result(False, "nowhere to be seen", "absent")
    if not (result := (yield from robot.approach(thing, HAND_M))).ok:
        return result
    if robot.pilot.belief.pose.distance_m(robot.point_of(thing)) > HAND_M + 0.05:
        return Result(False, "out of reach")
    yield from _grip(robot, 0)
    if not (yield from _lower_and(robot, grip=1)):
        return Result(False, "the arm is blocked")
    if not robot.pilot.percept.readings["holding"]:
        return Result(False, "it isn't there", "absent")
    robot.extras["held"] = thing
    robot.put_thing(thing, None)
    return Result(True)


@pick.predicts
def _predict_pick(home: Forecast, thing: str) -> Steps:
    if "held" in home.extras:
        return Result(False, "the gripper is full")
    if (result := (yield from home.visit(thing))).ok:
        yield from home.spend(HANDLING_MIN)
        home.extras["held"] = thing
        del home.now.objects[thing]
    return result


@primitive(words="put it down at {target}", target=a_place, requires=("gripper",), phrases=("put it (in|by) {target}",))
def place(target: Target | Room) -> bool:
    """Carry what the robot holds to a room or a thing, and put it down there."""


@place.performs
def _place(robot: Any, target: str) -> Steps:
    if not robot.pilot.percept.readings["holding"]:
        return Result(False, "the gripper is empty")
    in_a_room = target in robot.pilot.belief.situation().rooms
    if not (result := (yield from robot.approach(target, HAND_M + BESIDE_M * (not in_a_room)))).ok:
        return result
    for _ in range(8):
        if robot.clearance_m(0) < HAND_M:  # it has come up against furniture
            yield from robot.turn(math.tau / 8)
    done = yield from _lower_and(robot, grip=0)
    if not robot.pilot.percept.readings["holding"]:
        robot.put_thing(robot.extras.pop("held", "thing"), robot.pilot.belief.pose.then(Pose(HAND_M)).xy)
    return Result(done, "the arm is blocked")


@place.predicts
def _predict_place(home: Forecast, target: str) -> Steps:
    if "held" not in home.extras:
        return Result(False, "the gripper is empty")
    if (result := (yield from home.visit(target))).ok:
        yield from home.spend(HANDLING_MIN)
        home.now.objects[home.extras.pop("held")] = home.now.objects.get(target, target)
    return result


def _lower_and(robot: Any, grip: float) -> Generator[Wish, None, bool]:
    lowered = (yield from _move(robot, "reach", REACH_M)) and (yield from _move(robot, "drop", DROP_M))
    if lowered:
        yield from _grip(robot, grip)
    return (yield from _move(robot, "drop", 0)) and (yield from _move(robot, "reach", 0)) and lowered


def _move(robot: Any, joint: str, metres: float) -> Generator[Wish, None, bool]:
    """A wish lasts one tick, so it is made again until the sensor shows the joint there."""
    until_s = robot.pilot.percept.time_s + PATIENCE_S
    while abs(robot.pilot.percept.readings["arm"][joint] - metres) > 0.003:
        if robot.pilot.percept.time_s > until_s:
            return False
        yield Wish(actuators={joint: metres})
    return True


def _grip(robot: Any, grip: float) -> Generator[Wish, None, None]:
    until_s = robot.pilot.percept.time_s + GRIP_S
    while robot.pilot.percept.time_s < until_s:
        yield Wish(actuators={"grip": grip})
