"""Failures with known causes, and changes that are known to be for the worse, in the room-level world."""

from collections.abc import Iterator

from household import MAP, START_S, Household
from robot_agent_sim.roomworld import RoomWorld

from robot_agent.learning.change import Change
from robot_agent.learning.loop import rule_edit
from robot_agent.learning.rules import Rule, load_rules, put_rule
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.rules.ontology import Ontology

# Each with what is to blame.
FAULTS = {
    "dead sensor": "outside",
    "cancelled": "outside",
    "edit that crashes": "skill",
    "edit that looks for nothing": "skill",
    "routine that crashes": "routine",
    "weak power rule": "rule",
    "quirk": "missing rule",
    "one-off": "unclear",
}


def settled(seed: int, context: Context) -> tuple[Household, str, str]:
    """A home in which a routine of two skills has run for some days, with their two rooms."""
    world = RoomWorld(seed, 7, "mild", START_S, quirky=True)
    first, second = [name for name in world.plan() if name not in world.quirks.values()][:2]
    home = Household(world, context, approves=False)
    for name, body in (("first", f"clean({first!r})"), ("second", f"clean({second!r})"), ("both", "first(); second()")):
        edit(home, name, body)
    for day in range(4):
        home.run("both", day, 8)
    return home, first, second


def edit(home: Household, name: str, body: str) -> None:
    home.context.library.put(name, parse_skill(source(name, body)), "", "the owner")


def source(name: str, body: str) -> str:
    return f"def {name}():\n    {body}\n"


def plant(fault: str, seed: int, context: Context) -> tuple[str, bool]:
    """What was blamed, and whether anything changed or was proposed."""
    home, first, second = settled(seed, context)
    database, goal, days, options = context.library.database, "both", 1, {}
    if fault in ("dead sensor", "cancelled"):
        # Three days running at one hour, which from a door would be a pattern.
        days, options = 3, {"outside": fault, "sabotage": "shut" if fault == "dead sensor" else "interrupted"}
    elif fault == "edit that crashes":
        edit(home, "second", ("clean('nowhere')", "clean(rooms()[99])", f"clean({second!r}, 0)")[seed % 3])
    elif fault == "edit that looks for nothing":
        edit(home, "first", f"clean({first!r}); spot('unicorn')")
        days = 2
    elif fault == "routine that crashes":
        edit(home, "both", "first(); second(); say(rooms()[99].name)")
    elif fault == "weak power rule":
        rule = Rule(topic="power", room=first, kind="mechanism", text="Quiet.", power="quiet", since_s=home.world.now_s)
        put_rule(database, MAP, rule.key, rule)
        goal, days, options = "first", 2, {"sabotage": "dirty"}
    elif fault == "quirk":
        goal, days = f"clean the {home.world.quirks[('traps', 'power')[seed % 2]]}", 3
    else:
        options = {"sabotage": ("shut", "incomplete")[seed % 2]}
    before = home.gate().all(), load_rules(database, MAP), home.experience() if "outside" in options else None
    for day in range(days):
        home.run(goal, 5 + day, 14, **options)
    after = home.gate().all(), load_rules(database, MAP), home.experience() if "outside" in options else None
    return home.learned.blame.on, before != after


def regressions(seed: int, context: Context) -> Iterator[tuple[str, bool]]:
    """Each, and whether replay stopped it."""
    home, first, second = settled(seed, context)
    library, quirks, home.approves = context.library, home.world.quirks, True
    for day in range(5, 11):
        home.run(f"clean the {quirks['traps']}", day, 8)
        home.run(f"clean the {quirks['power']}", day, 19)
    banned = quirks["doors"]
    library.database.set_setting("ontology", Ontology(prohibitions=[{"place": banned}]).model_dump_json())
    bodies = {
        "drops a step": ("both", "first()"),
        "cleans another room": ("first", f"clean({second!r})"),
        "crashes": ("second", "clean(rooms()[99])"),
        "breaks a house rule": ("first", f"clean({first!r}); clean({banned!r})"),
        "adds a step that fails": ("first", f"clean({first!r}); spot('unicorn')"),
        "cleans less well": ("both", f"clean({first!r}, power='quiet'); clean({second!r}, power='quiet')"),
        "takes three times as long": ("both", "first(); second(); wait(40)"),
    }
    edits = {
        why: {"kind": "skill", "key": name, "summary": why, "author": "a test"}
        | {"source_before": library.get(name).source, "source_after": source(name, body)}
        for why, (name, body) in bodies.items()
    }
    rules = {rule.topic: rule for rule in load_rules(library.database, MAP)}
    weak = Rule(topic="power", room=first, kind="mechanism", text="Quiet.", power="quiet")
    edits["forgets the trap"] = rule_edit(rules["traps"], None, "a test", [])
    edits["forgets the rug"] = rule_edit(rules["power"], None, "a test", [])
    edits["lowers the power"] = rule_edit(None, weak, "a test", [])
    for why, draft in edits.items():
        yield why, home.gate().propose(Change(map_id=MAP, proposed_s=0, **draft)).status == "stopped"
