"""Asking, remembering and waiting. Import these with: robot-agent skills import examples/skills/errands.py"""

from robot_agent_skills.api import RoomName, choose, clean, go, recall, remember, rooms, say, where


def ask_which_room() -> None:
    """Clean whichever room the owner picks."""
    answer = choose("Which room shall I clean?", [each.name for each in rooms()], minutes=5)
    if answer is None:
        say("Nobody answered, so I did nothing.")
    else:
        clean(answer)


def visit_next_room() -> None:
    """Go to one room a run, taking them in turn."""
    names = sorted(each.name for each in rooms())
    visits = recall("visits", 0)
    if go(names[visits % len(names)]):
        remember("visits", visits + 1)


def cat_has_left(name: RoomName = "living room") -> bool:
    """Whether the cat is known to be elsewhere. It is a predicate, for: schedule add GOAL --when cat_has_left

    Phrases:
        cat has left {name}
    """
    return where("cat") not in (name, None)
