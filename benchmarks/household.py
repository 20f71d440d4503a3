"""The agent's skills, belief about dirt, planning and learning, in the room-level world in place of a body."""

import math
from dataclasses import replace
from datetime import datetime

from robot_agent_sim.roomworld import RoomWorld

from robot_agent.belief.dirt import DAY_S, RoomDirt
from robot_agent.belief.experience import TRAVEL_MIN, Experience
from robot_agent.learning.episodes import Episode
from robot_agent.learning.gate import Gate
from robot_agent.learning.loop import Learned, learn
from robot_agent.learning.models import recall
from robot_agent.library.interpreter import Interpreter
from robot_agent.library.world import World
from robot_agent.operations.context import Context
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.situation import RoomState, Situation
from robot_agent.steps import Bounds, Result, Step

START_S = datetime(2026, 1, 5).timestamp()
MAP = 1


class Household:
    """The owner approves whatever passes replay, unless `approves` is off."""

    def __init__(self, world: RoomWorld, context: Context, learning: bool = True, approves: bool = True) -> None:
        self.world, self.context, self.learning, self.approves = world, context, learning, approves
        self.dirt = {name: RoomDirt() for name in world.plan()}
        self.learned: Learned | None = None

    def situation(self) -> Situation:
        now_s = self.world.now_s
        rooms = {
            name: RoomState(
                area=area,
                floor="carpet" if carpet else "hard",
                dirt=self.dirt[name].at(now_s).level,
                days_since_clean=self.dirt[name].days_since_clean(now_s),
            )
            for name, (area, carpet) in self.world.plan().items()
        }
        return Situation(clock=datetime.fromtimestamp(now_s), rooms=rooms)

    def experience(self) -> Experience:
        return recall(self.context.library, MAP) if self.learning else Experience()

    def gate(self) -> Gate:
        return Gate(self.context.library, Rehearsal(self.situation(), self.context.library.sandbox, self.experience()))

    def run(self, goal: str, day: int, hour: float, outside: str = "", sabotage: str = "") -> Episode:
        """With `sabotage`, every step fails for that cause, as under the `outside` fault or a harmful rule."""
        self.world.pass_time(START_S + day * DAY_S + 3600 * hour)
        home = self.situation()
        program, world = self.context.library.program_for(goal, home), _Rooms(self, sabotage)
        run = Interpreter(program, self.context.library.sandbox, world)
        for _ in run.run():
            if world.stuck_at:
                run.steps[-1].cause, run.steps[-1].stuck_at = "stuck", world.stuck_at
                run.end("failed", "Stuck.")
                break
        episode = Episode(
            map_id=MAP, goal=goal, started_s=home.clock.timestamp(), ended_s=0, situation=home, steps=run.steps,
            status="failed" if outside else run.status, message=run.message, crashed=bool(run.error),
            skill=program.name, arguments=program.arguments, hash=program.hash, outside=outside,
        )  # fmt: skip
        episode.ended_s = self.world.now_s
        if self.learning:
            self.learned = learned = learn(episode, self.context.library, self.context.library.sandbox)
            for name, days in learned.experience.gather_days.items():
                self.dirt[name] = replace(self.dirt[name], gather_days=days)
            for change in learned.proposed if self.approves else ():
                self.gate().approve(change.number, self.world.now_s)
        return episode

    def clean(self, name: str, power: str, known: Experience, max_minutes: float = math.inf) -> Step:
        at_s, done = self.world.now_s, self.world.clean(name, power, list(known.guards), max_minutes)
        step = Step(do="clean", target=name, at_s=at_s, power=power, cause=done.trouble, stuck_at=done.stuck_at)
        step.minutes, step.battery_percent = done.minutes, done.battery_percent
        # As on the floor, a clean that is cut short measures nothing.
        if done.trouble == "budget":
            self.dirt[name] = self.dirt[name].cleaned(power, done.share, self.world.now_s)
            step.left = self.dirt[name].level
        elif done.share:
            after = self.dirt[name].cleaned(power, 1, self.world.now_s, done.found)
            self.dirt[name] = replace(after, level=done.found * done.left_share) if done.trouble == "dirty" else after
            step.found, step.left = done.found, self.dirt[name].level
        return step


class _Rooms(World):
    """The room-level world as the interpreter needs it. It can only clean."""

    battery_used_percent = 0.0
    minutes_home = TRAVEL_MIN

    def __init__(self, home: Household, sabotage: str) -> None:
        super().__init__(home.experience(), Bounds())
        self._home, self._sabotage, self.stuck_at = home, sabotage, None

    @property
    def minutes(self) -> float:
        return self._home.world.now_s / 60

    def situation(self) -> Situation:
        return self._home.situation()

    def do(self, primitive, arguments):
        if primitive.name != "clean":
            return None
        if self._sabotage:
            return Result(False, cause=self._sabotage)
        name, passes, power = arguments
        for _ in range(passes):
            step = self._home.clean(name, power, self.experience, self.bounds.next_check_min - self.minutes + 1e-4)
            self.battery_used_percent += step.battery_percent
            self.stuck_at = step.stuck_at
            yield
        return Result(not step.cause, step.cause, step.cause, step.found, step.left)
