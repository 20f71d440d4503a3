"""Finds this home's names in a goal, through typos, plurals and everyday synonyms."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from robot_agent.names import ARTICLES, NUMBER_WORDS

MIN_TYPO_CHARS = 6  # shorter names are one letter away from too many words
_TOKEN = re.compile(r"\d+(?:\.\d+)?|'s\b|[^\W\d_]+(?:'(?!s\b)[^\W\d_]+)?|(?<!\w)-|[,.;:?!%\"'<>=&¦]")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014()", "''\"\",,,,")
# Model-written. One stands for another only in a home that has exactly one of them.
_SYNONYMS = """living room, lounge, sitting room, front room, family room; bathroom, loo, toilet, washroom, restroom, wc
hallway, hall, corridor; office, study, home office; nursery, baby room; entrance, entryway, foyer, lobby
laundry, laundry room, utility room; guest room, spare room; sofa, couch, settee; fridge, refrigerator
bin, trash can, garbage can; litter box, litter tray, litter; dog bowl, dog dish, dog food bowl; cot, crib
cat, kitty, kitten; dog, puppy, pup, doggy; rabbit, bunny; tv, television, telly; wardrobe, closet; plant, houseplant
dining table, dinner table"""
# Words that are one slip from a common name.
_NO_TYPOS = {"halfway", "officer", "launder", "garbage", "sturdy", "closed", "closest", "closer", "settle", "lunge"}
_GROUPS = [group.split(", ") for group in re.split(r"; |\n", _SYNONYMS)]


class Mention(NamedTuple):
    """The words of a goal that name a room or a thing."""

    start: int  # among the tokens
    end: int
    name: str
    partly: bool = False  # "blue" for the blue room, which may also be just a word


def tokens(text: str) -> list[str]:
    """Lower-case words, signs and numbers. Numbers from two up are in digits."""
    found: list[str] = []
    after_tens = False
    for word in _TOKEN.findall(text.casefold().translate(_TYPOGRAPHY)):
        number = NUMBER_WORDS.get(word, 0)
        if after_tens and 0 < number < 10:
            found[-1] = str(int(found[-1]) + number)
        else:
            found.append(str(number) if number > 1 else '"' if word == "'" else word)
        after_tens = number >= 20
    return found


def spelling(name: str) -> list[str]:
    parts = [part for part in tokens(name) if part[0].isalnum()]
    return parts[1:] if len(parts) > 1 and parts[0] in ARTICLES else parts


def find_mentions(said: Sequence[str], names: Sequence[str], partly: bool = False) -> list[Mention]:
    """The longest name wins, and then the best spelt."""
    exact = dict(_other_words(names))
    exact |= {"".join(spelling(name)): name for name in names}
    longest = max((len(spelling(name)) for name in names), default=0) + 3
    firsts = {parts[0]: name for name in names if partly and (parts := spelling(name))[1:] == ["room"]}
    found: list[Mention] = []
    at = 0
    while at < len(said):
        spans = [(end, _joined(said[at:end])) for end in range(min(at + longest, len(said)), at, -1)]
        hits = [(end, name) for end, text in spans if (name := exact.get(text) or exact.get(text.removesuffix("s")))]
        hits += [(end, name) for end, text in spans if (name := _mistyped(text, said[at:end], exact))]
        if not hits and at and (said[at - 1] in ARTICLES or (found and found[-1].end == at)):
            short = [name for name in names if spelling(name)[-1:] == [said[at]] != ["room"] and said[at].isalpha()]
            hits = [(at + 1, short[0])] if len(short) == 1 else []
        end, name = max(hits, key=lambda hit: hit[0], default=(at + 1, ""))
        if name or said[at] in firsts:
            found.append(Mention(at, end, name or firsts[said[at]], not name))
        at = end
    return found


def _joined(span: Sequence[str]) -> str:
    return "" if "'s" in (span[0], span[-1]) else "".join(part for part in span if part != "'s")


def _other_words(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    for group in _GROUPS:
        here = [name for name in names if " ".join(spelling(name)) in group]
        if len(here) == 1:
            yield from ((word.replace(" ", ""), here[0]) for word in group)


def _mistyped(text: str, span: Sequence[str], exact: Mapping[str, str]) -> str | None:
    if text in _NO_TYPOS or len(text) < 4 or not text.isalpha() or min(map(len, span)) < 2:
        return None
    if len(span) > 1 and ARTICLES.intersection(span):  # "set the" is no settee
        return None
    close = {name for right, name in exact.items() if right[:1] == text[0] and _one_slip(text, right)}
    return close.pop() if len(close) == 1 else None


def _one_slip(typed: str, right: str) -> bool:
    if abs(len(typed) - len(right)) > 1 or typed == right or not right.isalpha():
        return False
    k = next((k for k, (a, b) in enumerate(zip(typed, right, strict=False)) if a != b), min(len(typed), len(right)))
    swapped = typed == right[:k] + right[k : k + 2][::-1] + right[k + 2 :]
    doubled = typed == right[:k] + right[k - 1 :]
    edited = typed[k + 1 :] in (right[k:], right[k + 1 :]) or typed[k:] == right[k + 1 :]
    return swapped or doubled or (edited and len(right) >= MIN_TYPO_CHARS)
