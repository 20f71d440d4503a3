"""The owner's own words and house rules."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from robot_agent.errors import InputError
from robot_agent.files import read_mapping, validate
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.names import check_name, key, resolve
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.reports import Answer, SkillReport
from robot_agent.rules.ontology import Ontology, load_ontology, save_ontology
from robot_agent.store.database import Database

_WORDS, _RULES = ("times", "aliases", "groups"), ("prohibitions", "prerequisites")


Place = Annotated[str, about("a room, a group, or everywhere")]


class HouseRules(Answer):
    """As `ontology export` writes them, and each rule as a sentence. The first is rule 1."""

    ontology: dict[str, Any]
    sentences: list[str]


@operation("ontology", route="GET /rules")
def house_rules(context: Context) -> HouseRules:
    """List your own words and house rules."""
    ontology = load_ontology(context.database)
    meanings = [*ontology.times.items(), *ontology.aliases.items()]
    meanings += [(name, ", ".join(members)) for name, members in ontology.groups.items()]
    rules = enumerate(ontology.rules, 1)
    lines = [*(f"{name} means {meaning}." for name, meaning in meanings), *(f"{k}. {rule}." for k, rule in rules)]
    message, sentences = "\n".join(lines) or "There is nothing yet.", [*map(str, ontology.rules)]
    return {"status": "done", "ontology": ontology.model_dump(), "sentences": sentences, "message": message}


@operation("ontology define", route="POST /rules/words")
def define(
    context: Context,
    name: str,
    meanings: Annotated[list[str], about("a span such as 13-15, one name, or several rooms")],
) -> HouseRules:
    """Give a word a meaning."""
    name, content, home = check_name(name), _content(context), stored_rehearsal(context.library).today
    if key(name) in map(key, (*home.rooms, *home.objects)):
        raise InputError(f"{name!r} is already the name of a room or a thing. Choose another word.")
    content |= {part: {k: v for k, v in content[part].items() if key(k) != key(name)} for part in _WORDS}
    part = "groups" if len(meanings) > 1 else "times" if re.match(r"\d.*[-\u2013]", meanings[0]) else "aliases"
    content[part][name] = meanings if part == "groups" else meanings[0]
    return _save(context, content, "that")


@operation("ontology never", route="POST /rules")
def never(
    context: Context,
    place: Place,
    *,
    during: Annotated[str | None, about("a span, or a word for one"), Shown("TIME")] = None,
    with_there: Annotated[str | None, about("only while it is in the room"), Shown("THING", "--with")] = None,
    power: Annotated[Literal["normal", "max"] | None, about("normal or max: only this power and above")] = None,
) -> HouseRules:
    """Forbid a place."""
    return add_rule(
        context, "prohibitions", {"place": place, "during": during, "with_there": with_there, "power": power}
    )


@operation("ontology require", route="POST /rules/prerequisites")
def require(
    context: Context,
    place: Place,
    *,
    after: Annotated[str | None, Shown("PLACE")] = None,
    battery: Annotated[float | None, Field(ge=1, le=100), Shown("PERCENT")] = None,
) -> HouseRules:
    """Say what must hold before a clean."""
    return add_rule(context, "prerequisites", {"place": place, "after": after, "battery": battery})


@operation("ontology forget", route="POST /rules/forget")
def forget(context: Context, what: str) -> HouseRules:
    """Remove a word, or a rule by its number."""
    content = _content(context)
    rules = {str(k): row for k, row in enumerate(((part, rule) for part in _RULES for rule in content[part]), 1)}
    words = {name: part for part in _WORDS for name in content[part]}
    if what in rules:
        content[rules[what][0]].remove(rules[what][1])
    elif name := resolve(what, words):
        del content[words[name]][name]
    else:
        raise InputError(f"There is no word or rule {what[:60]!r}. See `robot-agent ontology`.")
    return _save(context, content, "the rules that use it first")


@operation("ontology import", route="POST /rules/import", upload="file")
def import_rules(context: Context, file: Path) -> HouseRules:
    """Add the contents of a YAML file."""
    new, content = validate(Ontology, read_mapping(file), file).model_dump(), _content(context)
    content |= {part: content[part] | new[part] for part in _WORDS}
    content |= {part: content[part] + [rule for rule in new[part] if rule not in content[part]] for part in _RULES}
    return _save(context, content, file)


@operation("ontology export", route="GET /rules/export")
def export_rules(context: Context) -> SkillReport:
    """Print it all as YAML."""
    content = load_ontology(context.database).model_dump(exclude_none=True)
    return {"status": "done", "code": yaml.safe_dump(content, sort_keys=False, allow_unicode=True)}


def follow_renaming(database: Database, old: str, new: str) -> None:
    def named(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v if k in ("times", "during", "with_there", "power") else named(v) for k, v in value.items()}
        return [*map(named, value)] if isinstance(value, list) else new if key(str(value)) == key(old) else value

    save_ontology(database, Ontology(**named(load_ontology(database).model_dump())))


def _content(context: Context) -> dict[str, Any]:
    return load_ontology(context.database).model_dump()


def add_rule(context: Context, part: str, rule: dict[str, Any]) -> HouseRules:
    content = _content(context)
    content[part] += [rule] * (rule not in content[part])
    return _save(context, content, "that rule")


def _save(context: Context, content: dict[str, Any], source: object) -> HouseRules:
    """A rule about a room that doesn't exist would protect nothing, so it is refused."""
    ontology, old, rehearsal = (
        validate(Ontology, content, source),
        load_ontology(context.database),
        stored_rehearsal(context.library),
    )
    places = [rule.place for rule in ontology.rules]
    places += [need.after for need in ontology.prerequisites if need.after]
    places += [member for name, members in ontology.groups.items() if name not in old.groups for member in members]
    for place in places if not rehearsal.stand_in else ():
        was_stale = any(rule.place == place for rule in old.rules)
        if not ontology.rooms_of(place, rehearsal.today) and not (
            was_stale and not old.rooms_of(place, rehearsal.today)
        ):
            raise InputError(
                f"There is no room or group called {place!r}. The rooms are: {', '.join(rehearsal.today.rooms)}."
            )
    save_ontology(context.database, ontology)
    return house_rules(context)
