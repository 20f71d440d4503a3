"""Free driving. Import these with: robot-agent skills import examples/skills/shapes.py"""

import math

from robot_agent_skills.api import clearance, drive, go, say, steer, turn


def drive_to(x: float = 1.5, y: float = 1.5) -> None:
    """Drive to a point of the map.

    Phrases:
        (drive|go) to point {x} {y}
    """
    if not go((x, y)):
        say("I can't get there.")


def drive_a_square(side: float = 0.6) -> None:
    """Four sides and four left turns, ending where it began.

    Phrases:
        drive a square
        drive a square of {side} (m|metres|meters)
    """
    for _ in range(4):
        if not drive(side):
            say("Something is in the way.")
            return
        turn(90)


def drive_a_spiral(radius: float = 0.6) -> None:
    """Vacuum outwards, from the nearest place with room enough.

    Phrases:
        (drive|clean in) a spiral
    """
    for _ in range(3):
        bearings = list(range(0, 360, 45))
        free = [clearance(bearing) for bearing in bearings]
        if min(free) > radius:
            break
        turn(bearings[free.index(min(free))] - 180)
        drive(radius - min(free) + 0.1)
    now, speed, lane = 0.1, 0.15, 0.25
    while now < radius and steer(speed, math.degrees(speed / now), 0.5, "normal"):
        now += lane * speed * 0.5 / (2 * math.pi * now)
