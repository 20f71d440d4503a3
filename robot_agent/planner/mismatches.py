"""Signs that a skill is not what the goal asked for, found with no model.

These only hold a skill back, and never write one. Word lists are blunt, so the planner can clear a mismatch with
a comment that quotes the goal, which the owner then sees: # "the loo" means bathroom
"""

import ast
import re
from collections.abc import Iterator

from robot_agent.names import key, resolve, says, words
from robot_agent.planner.lesson import ADDS, Proposal
from robot_agent.planner.mentions import find_mentions, tokens
from robot_agent.planner.onboard.slots import LEFT_ALONE
from robot_agent.rehearsal.trial import Trial, literals
from robot_agent.situation import MOVING, Situation

_NEGATION = r"not|don't|dont|never|except|skip\w*|without|avoid\w*|leav\w+ out|apart from|stay out of|other than"
_FILLER = r"(?: (?:the|my|our|for|in|into|to|go|do|clean|vacuum|hoover|touch))*"
_RULED_OUT = re.compile(rf"\b(?:{_NEGATION}|(?:every\w*|all|rooms?) but){_FILLER}(?: ROOM (?:and|or|nor){_FILLER})* $")
_DOUBLY_NEGATED = re.compile(
    rf"\b(?:if not|(?:don'?t|not|never) (?:skip|leave out)|(?:anything|anywhere|any room|nothing|"
    rf"(?:skip|ignore) every\w*(?: room)?) (?:but|except|other than|apart from))"
    rf"{_FILLER}(?: ROOM (?:and|or){_FILLER})* $"
)
_CONDITIONS = {"if", "unless", "otherwise", "whichever", "else", "than"}
_CHOICES = {"dirtiest", "cleanest", "biggest", "largest", "smallest", "longest", "dirtier", "worst"}
_SPEECH = {"say", "tell", "announce", "report", "which", "what", "where", "how", "know", "is", "are", "greet", "read"}
_MANNERS = {"quiet": r"quiet\w*|silent\w*|softly", "max": r"max\w*|full power|turbo"}
_UNASKED = {
    "go": r"go\w*|com\w+|driv\w+|visit\w*|park\w*|mov\w+|head|meet|find|follow\w*|wait|stay|return|to|at|by|check|see",
    "edges": r"edg\w+|skirt\w*|baseboards?|walls?|perimeter|borders?|corners?|sides?|outline|round|around|along|deep",
}
# The word lists know goals for these. Of a skill that does more, only the rooms are checked.
_WORDED = {
    "rooms", "room", "within", "where", "battery", "hour", "weekday", "weekend", "clean", "edges", "spot", "go", "dock",
    "charge", "wait", "find", "keep_away", "say", "decline", "ask", "slow",
}  # fmt: skip
_COUNTS = {"twice": 2, "thrice": 3}


def readings(code: str, goal: str) -> dict[str, str]:
    """Words of the goal that the code's comments explain, and what they were taken to mean."""
    found = re.findall(r'#\s*"([^"\n]{1,80})" means ([^\n]{1,80})', code)
    return {quote: meaning.strip() for quote, meaning in found if says(goal, quote)}


def mentions(goal: str, names: list[str]) -> tuple[str, list[str]]:
    """The goal's words with ROOM in place of each of the names, and those names in order."""
    said = tokens(goal)
    found = find_mentions(said, names)
    for start, end, *_ in reversed(found):
        said[start:end] = ["ROOM"]
    return " ".join(word for word in said if word[0].isalnum()), [mention.name for mention in found]


def mismatches(goal: str, trial: Trial, today: Situation, explained: dict[str, str]) -> list[str]:
    rest = _unexplained(goal, explained)
    masked, rooms = mentions(rest, list(today.rooms))
    allowed = mentions(" ".join([goal, *explained.values()]), list(today.rooms))[1]
    if trial.program.primitives - _WORDED:
        return list(_about_rooms(masked, rooms, list(today.rooms), trial, today))
    return [
        *_about_rooms(masked, rooms, allowed, trial, today),
        *_about_things(goal, rest, trial, today),
        *_about_manner(masked, " ".join(explained.values()), trial),
        *_about_numbers(masked, trial),
    ]


def ignored(goal: str, proposal: Proposal, today: Situation) -> Iterator[str]:
    """For a model that can write only the goal's own names, and says which of them it leaves alone."""
    trial = proposal.trial
    assert trial
    constants = (node.value for node in ast.walk(ast.parse(proposal.code)) if isinstance(node, ast.Constant))
    written = {text for text in (*constants, *literals(trial.program)) if isinstance(text, str)}
    said, known = tokens(goal), [*today.rooms, *today.objects]
    found = find_mentions(said, known)
    left_alone = {quote for quote, meaning in readings(proposal.code, goal).items() if meaning == LEFT_ALONE}
    excused = {m.name for quote in left_alone for m in find_mentions(tokens(quote), known)}
    visits = _visits(trial)
    for start, _, name, _ in found:
        always = name in today.rooms and all(name in visited for visited in visits)
        before = f" {mentions(' '.join(said[:start]), list(today.rooms))[0]} "
        if always and (name in excused or _rules_out(before)):
            if [mention.name for mention in found].count(name) == 1:
                yield f"The goal rules out the {name}, but the skill always goes there."
        elif name not in excused and not any(key(name) in key(text) or name in text for text in written):
            yield f"The goal names the {name}, but the skill ignores it."
    for event in trial.today.events:
        if (
            event["do"] in ("go", "spot")
            and "x" not in event
            and event["target"] not in (*known, *today.shown, *MOVING)
        ):
            yield f'I don\'t know where the {event["target"]} is. Say "find the {event["target"]}" to have me look.'
    if not any(trace.events or trace.remembered for trace in trial.traces.values()) and not trial.today.asked:
        yield "The skill does nothing."
    if not (proposal.intents or trial.program.primitives - _WORDED or ADDS in goal):
        yield from _about_numbers(mentions(goal, known)[0], trial)


def _rules_out(before: str) -> bool:
    """`before` is the masked goal, up to a room."""
    return bool(_RULED_OUT.search(before) and not _DOUBLY_NEGATED.search(before))


def _visits(trial: Trial) -> list[set[str | None]]:
    return [
        {e.get("target") for e in trace.events if e["do"] not in ("keep_away", "avoid")}
        for trace in trial.traces.values()
    ]


def _unexplained(goal: str, explained: dict[str, str]) -> str:
    rest = f" {' '.join(words(goal))} "
    for quote in explained:
        rest = rest.replace(f" {' '.join(words(quote))} ", " ")
    return rest


def _own_texts(trial: Trial) -> list[str]:
    return [value for value in literals(trial.program, first_only=True) if isinstance(value, str)]


def _about_rooms(masked: str, rooms: list[str], allowed: list[str], trial: Trial, today: Situation) -> Iterator[str]:
    written = {resolve(text, today.rooms) for text in _own_texts(trial)}
    for room in today.rooms:
        if room in written and room not in allowed:
            yield f"The goal doesn't name the {room}, but the skill does. It must work out the room each time."
    visits = _visits(trial)
    for room, mention in zip(rooms, re.finditer("ROOM", masked), strict=True):
        if _rules_out(masked[: mention.start()]):
            if all(room in visited for visited in visits):
                yield f"The goal rules out the {room}, but the skill always goes there."
        elif room not in written and not any(room in visited for visited in visits):
            yield f"The goal names the {room}, but the skill ignores it."


def _about_things(goal: str, rest: str, trial: Trial, today: Situation) -> Iterator[str]:
    named = mentions(rest, list(today.objects))[1]
    texts = [value for value in literals(trial.program) if isinstance(value, str)]
    used = {resolve(text, today.objects) for text in texts} - {None}
    if named and not used:
        yield f"The goal names the {named[0]}, but the skill ignores it."
    for thing in today.objects:
        hinted = thing == "person" or set(words(thing)) & set(words(goal)) or thing in named
        if not hinted and any(resolve(text, [thing]) for text in _own_texts(trial)):
            yield f"The goal doesn't name the {thing}, but the skill does."


def _about_manner(masked: str, meanings: str, trial: Trial) -> Iterator[str]:
    said = set(masked.split())
    events = [event for trace in trial.traces.values() for event in trace.events]
    asked = {question for trace in trial.traces.values() for question in trace.asked}
    plans = {str([{**event, "ok": True} for event in trace.events]) for trace in trial.traces.values()}
    if not events:
        yield "The skill does nothing in any situation."
    elif all(event["do"] == "say" for event in events) and not said & _SPEECH:
        yield "The skill only talks. If the robot can't do this, decline."
    if (cues := said & (_CONDITIONS | _CHOICES)) and len(plans) == 1 and not _chooses(trial, asked):
        yield f'The goal says "{min(cues)}", but the skill does the same in every situation.'
    if said & {"say", "tell"} and not any(event["do"] == "say" for event in events):
        yield "The goal asks to be told something, but the skill never says anything."
    for action, pattern in _UNASKED.items():
        own = re.search(rf"\b{action}\(", trial.program.skills[0].source)
        if own and not re.search(rf"\b(?:{pattern})\b", f"{masked} {meanings}"):
            yield f"The skill uses {action}(), which the goal doesn't ask for. To do a room is to clean() it."
    for power, pattern in _MANNERS.items():
        wanted = re.search(rf"\b(?:{pattern})\b", masked)
        if wanted and not any(event.get("power") == power for event in events):
            yield f'The goal says "{wanted[0]}", but the skill never uses power="{power}".'


def _chooses(trial: Trial, asked: set[str]) -> bool:
    """A choice by area or floor comes out the same in every what-if, so look for the choosing itself."""
    return "within" in asked or bool(re.search(r"\.(area|floor)\b", trial.program.definitions))


def _about_numbers(masked: str, trial: Trial) -> Iterator[str]:
    numbers = [value for value in literals(trial.program) if type(value) in (int, float)]
    for trace in trial.traces.values():
        steps = [(event["do"], event.get("target")) for event in trace.events]
        numbers += [len(steps), *map(steps.count, steps)]
    texts = " ".join(value for value in _own_texts(trial))
    said = masked.split()
    for word in said:
        count = float(word) if re.fullmatch(r"[\d.]+", word, re.ASCII) else _COUNTS.get(word, 0)
        # As a share, an hour of the evening, minutes or days.
        forms = (count, count / 100, count + 12, count * 60, count * 7, count / 24, count + 11)
        if count > 1 and word not in words(texts) and not any(abs(f - n) < 1e-6 for f in forms for n in numbers):
            yield f'The goal says "{word}", but the skill ignores it.'
