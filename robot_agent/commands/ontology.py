"""The owner's own words and house rules."""

import re
from pathlib import Path
from typing import Any

import yaml

from robot_agent.commands.desk import Desk, Report
from robot_agent.errors import InputError
from robot_agent.files import read_mapping, validate
from robot_agent.learning.models import load_ontology
from robot_agent.names import check_name, key, resolve
from robot_agent.planner.ontology import Ontology
from robot_agent.store.database import Database

_WORDS, _RULES = ("times", "aliases", "groups"), ("prohibitions", "prerequisites")


def show(desk: Desk) -> Report:
    ontology = load_ontology(desk.library.database)
    meanings = [*ontology.times.items(), *ontology.aliases.items()]
    meanings += [(name, ", ".join(members)) for name, members in ontology.groups.items()]
    rules = enumerate(ontology.rules, 1)
    lines = [*(f"{name} means {meaning}." for name, meaning in meanings), *(f"{k}. {rule}." for k, rule in rules)]
    return {"status": "done", "ontology": ontology.model_dump(), "message": "\n".join(lines) or "There is nothing yet."}


def define(desk: Desk, name: str, meanings: list[str]) -> Report:
    """A span of time, another word for one name, or a word for several."""
    name, content, home = check_name(name), _content(desk), desk.stage().today
    if key(name) in map(key, (*home.rooms, *home.objects)):
        raise InputError(f"{name!r} is already the name of a room or a thing. Choose another word.")
    content |= {part: {k: v for k, v in content[part].items() if key(k) != key(name)} for part in _WORDS}
    part = "groups" if len(meanings) > 1 else "times" if re.match(r"\d.*[-\u2013]", meanings[0]) else "aliases"
    content[part][name] = meanings if part == "groups" else meanings[0]
    return _save(desk, content, "that")


def never(desk: Desk, place: str, during: str | None, with_there: str | None, power: str | None) -> Report:
    return _add(desk, "prohibitions", {"place": place, "during": during, "with_there": with_there, "power": power})


def require(desk: Desk, place: str, after: str | None, battery: float | None) -> Report:
    return _add(desk, "prerequisites", {"place": place, "after": after, "battery": battery})


def forget(desk: Desk, what: str) -> Report:
    """A word, or a rule by its number."""
    content = _content(desk)
    rules = {str(k): row for k, row in enumerate(((part, rule) for part in _RULES for rule in content[part]), 1)}
    words = {name: part for part in _WORDS for name in content[part]}
    if what in rules:
        content[rules[what][0]].remove(rules[what][1])
    elif name := resolve(what, words):
        del content[words[name]][name]
    else:
        raise InputError(f"There is no word or rule {what[:60]!r}. See `robot-agent ontology`.")
    return _save(desk, content, "the rules that use it first")


def import_file(desk: Desk, file: Path) -> Report:
    """It is added to what there is."""
    new, content = validate(Ontology, read_mapping(file), file).model_dump(), _content(desk)
    content |= {part: content[part] | new[part] for part in _WORDS}
    content |= {part: content[part] + [rule for rule in new[part] if rule not in content[part]] for part in _RULES}
    return _save(desk, content, file)


def export(desk: Desk) -> Report:
    content = load_ontology(desk.library.database).model_dump(exclude_none=True)
    return {"status": "done", "code": yaml.safe_dump(content, sort_keys=False, allow_unicode=True)}


def rename_room(database: Database, old: str, new: str) -> None:
    def named(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v if k in ("times", "during", "with_there", "power") else named(v) for k, v in value.items()}
        return [*map(named, value)] if isinstance(value, list) else new if key(str(value)) == key(old) else value

    database.set_setting("ontology", Ontology(**named(load_ontology(database).model_dump())).model_dump_json())


def _content(desk: Desk) -> dict[str, Any]:
    return load_ontology(desk.library.database).model_dump()


def _add(desk: Desk, part: str, rule: dict[str, Any]) -> Report:
    content = _content(desk)
    content[part] += [rule] * (rule not in content[part])
    return _save(desk, content, "that rule")


def _save(desk: Desk, content: dict[str, Any], source: object) -> Report:
    """A rule about a room that doesn't exist would protect nothing, so it is refused."""
    ontology, old, stage = validate(Ontology, content, source), load_ontology(desk.library.database), desk.stage()
    places = [rule.place for rule in ontology.rules]
    places += [need.after for need in ontology.prerequisites if need.after]
    places += [member for name, members in ontology.groups.items() if name not in old.groups for member in members]
    for place in places if not stage.stand_in else ():
        was_stale = any(rule.place == place for rule in old.rules)
        if not ontology.rooms_of(place, stage.today) and not (was_stale and not old.rooms_of(place, stage.today)):
            raise InputError(
                f"There is no room or group called {place!r}. The rooms are: {', '.join(stage.today.rooms)}."
            )
    desk.library.database.set_setting("ontology", ontology.model_dump_json())
    return show(desk)
