"""Finds out which floor the robot is on when one scan could not tell. It looks round, and then asks if it must."""

from contextlib import suppress
from functools import partial

from robot_agent.belief import saved
from robot_agent.belief.known import Known
from robot_agent.belief.recognition import OTHER_SHARE, Likeness, likeness
from robot_agent.commands.robot import Robot
from robot_agent.commands.task import Task
from robot_agent.motion.charging import get_ready
from robot_agent.motion.dock import dock
from robot_agent.motion.explore import next_viewpoint
from robot_agent.motion.follow import Path, follow
from robot_agent.motion.pilot import Behaviour, StuckError

VIEWPOINTS = 4
NEW_FLOOR = "the robot didn't recognise this place, and began a new floor"


class Locating(Task):
    """The vacuum stays off, and the likeliest floor's keep-outs hold meanwhile."""

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._robot, self._pilot = robot, robot.agent.pilot
        self._fits: list[tuple[Likeness, Known]] = []  # the best first

    def behaviour(self) -> Behaviour[None]:
        pilot, start = self._pilot, self._pilot.belief.known.dock
        with suppress(StuckError):  # what it has seen will have to do
            for _ in range(VIEWPOINTS):
                yield from get_ready(pilot, "finding out where it is")
                way = yield from pilot.plan(partial(next_viewpoint, centre=start.xy))
                if way is not None:
                    yield from follow(pilot, Path.through(way), pilot.battery_low)
                self._fits = yield from pilot.wait_for(partial(self._compare, pilot.belief.known.snapshot()))
                if self._recognised or way is None:
                    break
            if not self._recognised:
                yield from dock(pilot)
        self.end("done")

    def decide(self) -> None:
        """After the look, and between ticks, since it gives the robot a new agent."""
        robot, seen = self._robot, self._pilot.belief.known
        robot.maps.unsure_of = [stored.map_id for _, stored in self._fits if stored.map_id] or robot.maps.unsure_of
        best, stored = self._fits[0] if self._fits else (None, None)
        if best and stored and self._recognised:
            robot.take_floor(stored.map_id, best.start)
        elif robot.chosen_floor and seen.has_dock:
            robot.take_floor(seen.map_id, seen.dock)
        elif robot.chosen_floor:
            self.end("failed", "The robot can't find its place on that floor. Put it on its dock, or in an open room.")
        elif (best and best.sure and best.share < OTHER_SHARE) or not robot.has_rules:
            robot.take_floor(None, robot.body.briefing.dock)
            robot.notice(NEW_FLOOR)
        else:
            number = robot.maps.unsure_of[0]
            self.end(
                "unclear",
                f"The robot isn't sure that this is floor {number}, and won't risk your keep-outs and rules. Is it? "
                f"Give the goal again with --floor {number} or --floor new, or choose under Setup in the console.",
            )

    @property
    def _recognised(self) -> bool:
        return bool(self._fits) and self._fits[0][0].same

    def _compare(self, seen: Known) -> list[tuple[Likeness, Known]]:
        robot = self._robot
        floors = [saved.load(robot.database, number) for number in robot.maps.unsure_of]
        # A robot with no dock tends to be put down where it was first, so that is worth a try too.
        fits = [(likeness(seen, stored, robot.body.briefing.dock or stored.dock), stored) for stored in floors]
        return sorted(fits, key=lambda fit: -fit[0].share)
