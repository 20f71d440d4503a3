"""Finds out which floor the robot is on when one scan could not tell. It looks round, and then asks if it must."""

from contextlib import suppress
from functools import partial

from robot_agent.belief import saved
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.recognition import OTHER_SHARE, Likeness, likeness
from robot_agent.geometry import Pose
from robot_agent.motion.charging import get_ready
from robot_agent.motion.dock import dock
from robot_agent.motion.explore import next_viewpoint
from robot_agent.motion.follow import Path, follow
from robot_agent.motion.pilot import Behaviour, StuckError
from robot_agent.owner import Owner
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.task import Task, work

VIEWPOINTS = 4
NEW_FLOOR = "the robot didn't recognise this place, and began a new floor"


class Locating(Task):
    """The vacuum stays off, and the likeliest floor's keep-outs hold meanwhile."""

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._robot, self._pilot = robot, robot.agent.pilot
        self._fits: list[tuple[Likeness, FloorMap]] = []  # the best first

    def behaviour(self) -> Behaviour[None]:
        pilot, start = self._pilot, self._pilot.belief.floor_map.dock
        with suppress(StuckError):  # what it has seen will have to do
            for _ in range(VIEWPOINTS):
                yield from get_ready(pilot, "finding out where it is")
                way = yield from pilot.plan(partial(next_viewpoint, centre=start.xy))
                if way is not None:
                    yield from follow(pilot, Path.through(way), pilot.battery_low)
                self._fits = yield from pilot.wait_for(partial(self._compare, pilot.belief.floor_map.snapshot()))
                if self._recognised or way is None:
                    break
            if not self._recognised:
                yield from dock(pilot)
        self.end("done")

    def decide(self) -> None:
        """After the look, and between ticks, since it gives the robot a new agent."""
        robot, seen = self._robot, self._pilot.belief.floor_map
        best, stored = self._fits[0] if self._fits else (None, None)
        take = partial(robot.floors.after_look, self._pilot.belief)
        if best and stored and self._recognised:
            robot.settle(take(stored.map_id, best.start))
        elif robot.placement.chosen and seen.has_dock:
            robot.settle(take(seen.map_id, seen.dock))
        elif robot.placement.chosen:
            self.end("failed", "The robot can't find its place on that floor. Put it on its dock, or in an open room.")
        elif (best and best.sure and best.share < OTHER_SHARE) or not (
            robot.agent.rules.rules or robot.floors.have_keep_outs()
        ):
            robot.settle(robot.floors.from_localiser(robot.percept) or take(None, robot.body.briefing.dock or Pose()))
            robot.notice(NEW_FLOOR)
        else:
            number = (stored or seen).map_id
            self.end(
                "unclear",
                f"The robot isn't sure that this is floor {number}, and won't risk your keep-outs and rules. Is it? "
                f"Give the goal again with --floor {number} or --floor new, or choose it in the console's Settings.",
            )

    @property
    def _recognised(self) -> bool:
        return bool(self._fits) and self._fits[0][0].same

    def _compare(self, seen: FloorMap) -> list[tuple[Likeness, FloorMap]]:
        robot = self._robot
        floors = [saved.load(robot.database, number) for number in robot.placement.candidates]
        # A robot with no dock tends to be put down where it was first, so that is worth a try too.
        fits = [(likeness(seen, stored, robot.body.briefing.dock or stored.dock), stored) for stored in floors]
        return sorted(fits, key=lambda fit: -fit[0].share)


def locate(robot: Robot, owner: Owner) -> Locating | None:
    """None if the robot knew its floor already."""
    locating = Locating(robot) if robot.agent.belief.floor_map.provisional else None
    if locating:
        work(robot, locating, owner)
        robot.halt()
        if locating.status == "done":
            locating.decide()
    if not robot.agent.mask_applies:
        robot.notice("the keep-out mask was left off, as it belongs to another floor (--floor says otherwise)")
    return locating
