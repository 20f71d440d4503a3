"""What a served robot does between jobs: it follows the owner's hand, or takes a look that a trigger needs."""

import time

from robot_agent.motion.pilot import Behaviour
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.triggers import Triggers
from robot_agent.safety.records import Wish

HAND_LIFE_S = 0.35  # a command from the owner's hand lapses after this


class Idle:
    def __init__(self, robot: Robot, triggers: Triggers) -> None:
        self._robot, self._triggers = robot, triggers
        self._hand, self._glancing = (Wish(), 0.0), False

    def drive(self, wish: Wish) -> None:
        """From any thread."""
        self._hand = wish, time.monotonic() + HAND_LIFE_S

    def choose_behaviour(self) -> None:
        agent, driven = self._robot.agent, time.monotonic() < self._hand[1]
        if not agent.behaviour or (self._glancing and (driven or self._robot.stopped)):
            agent.behaviour, self._glancing = self._by_hand(), False
        elif not (self._glancing or driven) and (glance := self._triggers.glance()):
            agent.behaviour, agent.by_hand, self._glancing = glance, False, True
            agent.apply_rules()

    def _by_hand(self) -> Behaviour[None]:
        self._robot.agent.by_hand = True
        self._robot.agent.apply_rules()
        while True:
            wish, until = self._hand
            yield wish if time.monotonic() < until else Wish()
