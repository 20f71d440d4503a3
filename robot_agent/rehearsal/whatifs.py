"""Situations that differ from today's in one way each, to show what a skill really depends on."""

import random
from collections.abc import Iterator, Sequence
from datetime import timedelta

from robot_agent.situation import MOVING, RoomState, Situation
from robot_agent.steps import Event

TODAY = "Today"
MAX_DOORS, MAX_ANSWERS = 6, 8
REPEATS = 10  # of one answer, for a skill that asks several times
STAND_IN_ROOMS = {"kitchen": 12, "living room": 24, "hallway": 6, "bedroom": 14, "bathroom": 5}
STAND_IN_THINGS = {"table": "kitchen", "dining table": "kitchen", "sofa": "living room", "bed": "bedroom"}


def stand_in(names: Sequence[str] = ()) -> Situation:
    """A home to rehearse in before the real one is mapped."""
    areas = {name: 8 + 3 * (k % 5) for k, name in enumerate(names)} or STAND_IN_ROOMS
    rooms = {name: RoomState(area=area) for name, area in areas.items()}
    return Situation(rooms=rooms, objects={} if names else STAND_IN_THINGS)


def what_ifs(
    today: Situation, rooms: Sequence[str], things: Sequence[str], behind: Sequence[str] = ()
) -> Iterator[tuple[str, Situation]]:
    """Each with words for it.

    `rooms` and `things` are those that the skill has to do with, and `behind` the rooms of those that it visits.
    """

    def like_today(**changes: object) -> Situation:
        return today.model_copy(update=changes, deep=True)

    yield TODAY, today
    for percent in (15, 35, 95):
        if abs(today.battery - percent) > 10:
            yield f"With {percent}% battery", like_today(battery=percent)
    for name in dict.fromkeys([*rooms[:2], *behind[:MAX_DOORS]]):
        shut = like_today()
        shut.rooms[name].closed = not shut.rooms[name].closed
        yield f"With the {name} door {'shut' if shut.rooms[name].closed else 'open'}", shut
    rng, names = random.Random(0), list(today.rooms)
    by_dirt = sorted(names, key=lambda name: today.rooms[name].dirt)
    for order in (by_dirt[::-1], rng.sample(names, len(names)), rng.sample(names, len(names))):
        other, ages = like_today(), rng.sample(range(1, 12 + len(names)), len(names))
        for rank, (name, days) in enumerate(zip(order, ages, strict=True), 1):
            other.rooms[name].dirt, other.rooms[name].days_since_clean = round(0.95 * rank / len(names), 2), days
        if order:
            waited = max(names, key=lambda name: other.rooms[name].days_since_clean)
            yield f"With the {order[-1]} dirtiest and the {waited} left longest", other
    for thing in (things or [thing for thing in MOVING if thing in today.objects])[:3]:
        elsewhere = [name for name in dict.fromkeys([*rooms, *names]) if name != today.objects.get(thing)]
        for name in elsewhere[:2]:
            yield f"With the {thing} in the {name}", like_today(objects=today.objects | {thing: name})
        if thing in today.objects:
            absent = {other: name for other, name in today.objects.items() if other != thing}
            yield f"With the {thing} nowhere to be seen", like_today(objects=absent)
    for weekday, hour in ((today.clock.weekday(), 23), (5, 14), (6, 10), (2, 6), (4, 18), (0, 8), (1, 12), (3, 21)):
        clock = today.clock.replace(hour=hour, minute=30) + timedelta(days=(weekday - today.clock.weekday()) % 7)
        yield f"On {clock:%A at %H:%M}", like_today(clock=clock)


def answers(today: Situation, events: Sequence[Event]) -> Iterator[tuple[str, Situation]]:
    """With each option that the skill offers, and with no answer. Free words can't be foreseen."""
    asked = [event for event in events if event["do"] == "choose"]
    for option in list(dict.fromkeys(option for event in asked for option in event["options"] or ()))[:MAX_ANSWERS]:
        yield f'If the answer is "{option}"', today.model_copy(update={"answers": [option] * REPEATS})
    if asked and today.answers:
        yield "If no answer comes", today.model_copy(update={"answers": []})
