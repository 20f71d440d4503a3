"""How the household goes on while a rehearsed skill waits for it, so that a skill that polls comes to an end.

Nothing changes for a skill that asks once or twice, so such a skill's steps follow from the situation alone.
"""

from collections import Counter

from robot_agent.names import key, resolve
from robot_agent.owner import Question
from robot_agent.perception.labels import LIVING
from robot_agent.situation import Situation

FIRST_STAY_MIN, LATER_STAY_MIN = 15.0, 3.0  # of the robot's waiting
LOOK_UPS_A_STAY = 30
TRIES_AT_A_DOOR = 12
UNANSWERED = 6


class Household:
    """It changes `now`."""

    def __init__(self, now: Situation) -> None:
        self.waited_min = 0.0
        self._now = now
        self._stays: dict[str, tuple[float, float, int]] = {}  # since when, until how long a wait, and look-ups so far
        self._tries: Counter[str] = Counter()
        self._unanswered: Counter[str] = Counter()

    def looks_up(self, name: str, minutes: float) -> None:
        """A person or pet goes through the rooms in turn, and then out of sight."""
        now, who = self._now, resolve(name, self._now.objects) or key(name)
        if who not in LIVING:
            return
        since_min, until_min, count = self._stays.get(who, (minutes, self.waited_min + FIRST_STAY_MIN, 0))
        self._stays[who] = since_min, until_min, count + 1
        if self.waited_min >= until_min or (count >= LOOK_UPS_A_STAY and minutes > since_min):
            round_ = [*now.rooms, None]
            if room := round_[(round_.index(now.objects.pop(who, None)) + 1) % len(round_)]:
                now.objects[who] = room
            self._stays[who] = minutes, self.waited_min + LATER_STAY_MIN, 0

    def finds_shut(self, room: str) -> bool:
        state = self._now.rooms[room]
        self._tries[room] += state.closed
        state.closed &= self._tries[room] <= TRIES_AT_A_DOOR
        return state.closed

    def answer_to(self, question: Question) -> str | None:
        """The situation's next answer. Once those are used up, only a question that keeps coming gets one."""
        if self._now.answers:
            return question.meant_by(self._now.answers.pop(0))
        self._unanswered[question.text] += 1
        late, options = self._unanswered[question.text] - UNANSWERED, question.options or ("yes", "no")
        return options[(late - 1) % len(options)] if late > 0 else None
