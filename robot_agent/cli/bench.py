"""Runs a suite of goals over worlds and seeds. It scores by ground truth, so it lives outside the agent."""

import hashlib
import itertools
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import robot_agent_sim
import robot_agent_skills
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from robot_agent_sim.score import score
from robot_agent_sim.worldfile import built_in_worlds, load_world

import robot_agent
from robot_agent.body import BodyOptions, Realism, RobotProfile
from robot_agent.cores import usable_cores
from robot_agent.errors import InputError
from robot_agent.files import read_bytes, read_mapping, validate, writable_folder
from robot_agent.gridmap import MAX_IMAGE_BYTES, find_image
from robot_agent.library.builtin import built_in
from robot_agent.library.library import Library
from robot_agent.library.skill import parse_skill
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Jobs, Ray, Shown, about, operation
from robot_agent.operations.running import RunOptions, run_goal
from robot_agent.owner import check_goal
from robot_agent.reports import Answer, Status
from robot_agent.runner import Runner
from robot_agent.store.database import Database

Row = dict[str, Any]
FORMAT = 1
MAX_TRIALS = 10_000
SOURCE_SUFFIXES = (".py", ".yaml", ".urdf", ".safetensors")
FIRST_DAY = datetime(2026, 1, 5, 10)
REPEATABLE = ("status", "docked", "fell", "bumps", "rammed", "sim_seconds")
TIMED = ("wall_seconds", "tick_ms_p99")


class Suite(BaseModel):
    """The goals are done a day apart, with one state folder."""

    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    goals: list[str] = Field(min_length=1, max_length=1000)
    camera: bool = False
    realism: Realism = "ideal"


SUITES = {
    "clean": Suite(goals=["clean the house"] * 2),
    "map": Suite(goals=["map the house"]),
    "camera": Suite(goals=["clean the house"], camera=True),
}


class Trial(NamedTuple):
    """A suite in one world with one seed."""

    suite: Suite
    world: str
    files: dict[str, bytes]  # the world's own, since a worker may not see this disk
    seed: int
    skills: tuple[str, ...] = ()  # the sources of the taught skills that it starts with

    @property
    def key(self) -> str:
        parts = (self.suite.model_dump_json().encode(), f"{self.world} {self.seed}".encode(), *self.files.values())
        return hashlib.sha256(b"\0".join((_code_digest(), *parts, *map(str.encode, self.skills)))).hexdigest()[:16]


class Benchmarked(Answer):
    """A row for each goal of each trial, and the means for each goal."""

    results: list[Row]
    summary: list[Row]


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,18}(-\d{1,18})?(,\d{1,18}(-\d{1,18})?)*", text):
        raise ValueError("give numbers or spans, such as 7 or 0-9")
    spans = [range(int(span.partition("-")[0]), int(span.rpartition("-")[2]) + 1) for span in text.split(",")]
    if not all(spans) or sum(map(len, spans)) > MAX_TRIALS:
        raise ValueError(f"a span runs upwards, over at most {MAX_TRIALS:,} seeds")
    return [seed for span in spans for seed in span]


@operation("bench")
def run_suite(
    context: Context,
    suite: Annotated[str, about("clean (the default), map, camera or a YAML file")] = "clean",
    *,
    worlds: Annotated[Sequence[str], about("as for --world, or folders"), Shown("WORLD")] = ("studio",),
    seeds: Annotated[Sequence[Annotated[Sequence[int], BeforeValidator(_seeds)]], Shown("0-9")] = ((0,),),
    out: Annotated[Path | None, about("keep results here, and skip those that it has"), Shown("DIR")] = None,
    jobs: Jobs = None,
    ray: Ray = None,
) -> Benchmarked:
    """Run a suite of goals over simulated worlds and seeds."""
    with closing(Runner(jobs or (1 if ray else usable_cores()), ray)) as runner:
        return bench(suite, worlds, [*itertools.chain(*seeds)], out, context.state, runner, context.owner.progress)


def bench(
    name: str, worlds: Sequence[str], seeds: Sequence[int], out: Path | None, state: Path | None, runner: Runner,
    progress: Callable[[str], None],
) -> Benchmarked:  # fmt: skip
    """Each result goes to `out` as it comes, and what is there already is not run again."""
    suite, worlds, seeds = _suite(name), _in_folders(worlds), list(dict.fromkeys(seeds))
    if len(worlds) * len(seeds) > MAX_TRIALS:
        raise InputError(f"That is more than {MAX_TRIALS:,} pairs of a world and a seed. Run it in parts.")
    stems = Counter(Path(world).stem for world in worlds)
    labels = {world: Path(world).stem if stems[Path(world).stem] == 1 else world for world in worlds}
    skills = _taught(state) if state else ()
    trials = [Trial(suite, labels[w], files, seed, skills) for w in worlds for files in [_files(w)] for seed in seeds]
    file = out and writable_folder(out) / "results.jsonl"
    results = _earlier(file) if file else {}
    todo = [trial for trial in trials if trial.key not in results]
    progress(f"benchmarking: 0 of {len(todo)}")
    for count, (index, rows) in enumerate(runner.each(run_trial, todo), 1):
        results[todo[index].key] = rows
        progress(f"benchmarking: {count} of {len(todo)}")
        if file:
            with file.open("a", encoding="utf-8") as lines:
                # The break comes first, so that a line cut off by a crash spoils no other.
                lines.write("\n" + json.dumps({"format": FORMAT, "trial": todo[index].key, "rows": rows}))
    rows = [row for trial in trials for row in results[trial.key]]
    summary = [_summary([row for row in rows if row["run"] == k]) for k in range(1, len(suite.goals) + 1)]
    done = sum(row["status"] == "done" for row in rows)
    message = f"{done} of {len(rows)} runs were done."
    message += f" {len(trials) - len(todo)} of {len(trials)} trials were in {file} already." * (len(todo) < len(trials))
    # A poor score is a result. A goal that no skill could be found or written for was never tried.
    untried = sum(row["status"] in ("refused", "unclear") for row in rows)
    status: Status = "done" if not untried else "partial" if untried < len(rows) else "failed"
    return {"status": status, "results": rows, "summary": summary, "message": message}


def run_trial(trial: Trial) -> list[Row]:
    rows, profile = [], RobotProfile()
    with tempfile.TemporaryDirectory() as name, Context(Path(name, "state")) as context:
        for file, content in trial.files.items():
            Path(name, file).write_bytes(content)
        for skill in map(parse_skill, trial.skills):
            context.library.put(skill.name, skill, skill.description, "the owner")
        world, out = str(Path(name, "world.yaml")) if trial.files else trial.world, Path(name, "out")
        floor = load_world(world, profile.radius_m).floor
        for day, goal in enumerate(trial.suite.goals):
            body = BodyOptions(world, trial.seed, trial.suite.camera, realism=trial.suite.realism)
            options = RunOptions(out, body, clock_s=(FIRST_DAY + timedelta(day)).timestamp())
            report: Row = dict(run_goal(goal, options, context))
            if "vision models" in report["lacks"] or report["status"] == "unavailable":
                raise InputError(f"A worker lacks the models for {goal!r}. Go online once, or set ROBOT_AGENT_MODELS.")
            scores = score(floor, np.loadtxt(out / "truth.csv", delimiter=",", skiprows=1, ndmin=2), profile)
            facts = {key: report[key] for key in (*REPEATABLE, *TIMED)} | {"touched": len(report["clutter_touched"])}
            rows.append({"world": trial.world, "seed": trial.seed, "run": day + 1, **scores, **facts})
    return rows


def _taught(state: Path) -> tuple[str, ...]:
    """Oldest first, since the newer of two skills with one phrase wins."""
    with closing(Database(state)) as database:
        library = Library(database)
        skills = (library.get(name) for name in reversed(library.index()))
        return tuple(skill.source for skill in skills if skill and skill != built_in().get(skill.name))


@cache
def _code_digest() -> bytes:
    """Results from other code are not this code's."""
    folders = (Path(package.__path__[0]) for package in (robot_agent, robot_agent_sim, robot_agent_skills))
    files = (path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in SOURCE_SUFFIXES)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def _summary(rows: list[Row]) -> Row:
    means = {key: round(mean(row[key] for row in rows), 4) for key in ("coverage", "efficiency", "m2_per_minute")}
    means["sim_seconds"] = round(mean(row["sim_seconds"] for row in rows))
    worst = {"worst_coverage": min(row["coverage"] for row in rows), "docked": sum(row["docked"] for row in rows)}
    return {"run": rows[0]["run"], "trials": len(rows), **means, **worst}


def _suite(name: str) -> Suite:
    if name not in SUITES and not Path(name).is_file():
        raise InputError(f"There is no suite {name!r}. Name a YAML file, or one of: {', '.join(SUITES)}.")
    suite = SUITES.get(name) or validate(Suite, read_mapping(Path(name)), name)
    return suite.model_copy(update={"goals": list(map(check_goal, suite.goals))})


def _in_folders(worlds: Sequence[str]) -> list[str]:
    found = []
    for world in dict.fromkeys(worlds):
        inside = sorted(map(str, Path(world).glob("*.y*ml"))) if Path(world).is_dir() else []
        found += inside if inside and world not in built_in_worlds() else [world]
    return found


def _files(world: str) -> dict[str, bytes]:
    """A world file names a map, which names an image. Loading it first refuses a bad one before any work begins."""
    load_world(world, RobotProfile().radius_m)
    if world in built_in_worlds():
        return {}
    content, path = read_mapping(Path(world)), Path(world)
    files = {"world.yaml": content}
    if "image" not in content and content.get("map"):
        path, content["map"] = path.parent / content["map"], "map.yaml"
        files["map.yaml"] = content = read_mapping(path)
    image = {}
    if "image" in content:
        image = {"image": read_bytes(find_image(path, str(content["image"])), MAX_IMAGE_BYTES)}
        content["image"] = "image"
    return {name: yaml.safe_dump(each, sort_keys=False).encode() for name, each in files.items()} | image


def _earlier(file: Path) -> dict[str, list[Row]]:
    results = {}
    for line in file.read_text(encoding="utf-8", errors="replace").splitlines() if file.exists() else ():
        try:
            entry = json.loads(line)
            if entry["format"] > FORMAT:
                raise InputError(f"{file} was written by a newer robot_agent. Upgrade this one.")
            results[entry["trial"]] = entry["rows"]
        except (ValueError, LookupError, TypeError):  # cut off by a crash, so that trial is run again
            continue
    return results
