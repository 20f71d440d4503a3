"""How a run went, and what it cleaned and missed by the robot's own belief."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from robot_agent.belief.camera import Sighting, groups
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.home import Belief
from robot_agent.belief.sights import SAME_THING_M, are_loose
from robot_agent.belief.things import BELIEVED_CHANCE
from robot_agent.belief.trail import erase
from robot_agent.files import make_folder
from robot_agent.geometry import Array
from robot_agent.gridmap import write_map
from robot_agent.motion.floor import Survey
from robot_agent.motion.strokes import without_slivers
from robot_agent.perception import images
from robot_agent.reports import FloorReport, RobotReport, RunReport, Unreached
from robot_agent.runtime.picture import Layers, draw
from robot_agent.runtime.robot import Robot
from robot_agent.runtime.unreached import in_words, shut_off, unreached


def robot_report(robot: Robot, started_s: float) -> RobotReport:
    return {
        "sim_seconds": round(robot.percept.time_s - started_s, 1),
        "tick_ms_p99": round(float(np.percentile(robot.tick_ms or [0], 99)), 2),
        "docked": robot.percept.docked,
        "battery_percent": robot.percept.battery_percent,
        "safety_interventions": dict(robot.interventions),
        "interventions": list(robot.intervention_log),
        "notices": list(robot.notices),
        "lacks": list(robot.profile.lacks),
        "calibration": asdict(robot.calibrator.calibration),
    }


def floor_report(robot: Robot, report: RunReport, out: Path | None) -> Callable[[], FloorReport]:
    """Copies what it needs, and returns the slow part."""
    belief = robot.agent.belief
    if not belief.floor_map.graph.keyframes:
        return FloorReport
    robot.agent.pilot.blocked.clear()
    spills = [[round(metres, 2) for metres in point] for point in belief.sights.spills]
    seen: FloorReport = {"driven_m": round(belief.driven_m, 1), "spills": spills}
    copies = robot.agent.pilot.survey(), belief.floor_map.snapshot(), _obstacles(belief)
    return lambda: {**seen, **_swept(*copies, report, out)}


def outcome(report: RunReport, missed: list[Unreached]) -> RunReport:
    """The status and the message, in view of the floor that was not reached."""
    if not (words := in_words(missed)) or report["status"] not in ("done", "partial"):
        return {"status": report["status"]}
    return {"status": "partial", "message": f"{report.get('message', '')} {words}".strip()}


def _swept(
    survey: Survey,
    floor_map: FloorMap,
    obstacles: list[tuple[dict[str, Any], Array]],
    report: RunReport,
    out: Path | None,
) -> FloorReport:
    floor = survey.floor()
    cell_m2 = floor.frame.cell_m**2
    untouched = np.ones(floor.frame.shape, bool)
    erase(untouched, floor.frame, floor.trail[floor.trail[:, 2] > 0, :2], floor.profile.swath_m / 2)
    cleaned = ~untouched & floor.grid.free
    left = without_slivers(floor.sweepable & untouched)
    beyond = shut_off(floor) & untouched
    targets = {event["target"] for event in report["events"] if event["do"] == "clean"}
    asked = np.isin(floor.labels, [room.number for room in floor_map.rooms.all if room.name in targets])
    free = {room.name for room in floor_map.rooms.all if room.key not in floor_map.kept_out | floor_map.barred}
    everywhere = bool(targets) and targets >= free
    missed = unreached(survey, floor, floor_map, beyond & (asked | everywhere))
    rooms = []
    for room in floor_map.rooms.all:
        inside = floor.labels == room.number
        row = {"cleaned_m2": cleaned, "missed_m2": left & asked, "out_of_reach_m2": beyond & asked}
        areas = {key: round(float((mask & inside).sum()) * cell_m2, 1) for key, mask in row.items()}
        rooms.append({"name": room.name, "area_m2": room.area_m2, **areas})
    cleaned_m2 = round(float(cleaned.sum()) * cell_m2, 1)
    if out:
        for number, (obstacle, photo) in enumerate(obstacles, 1):
            obstacle["photo"] = str(path := make_folder(out / "obstacles") / f"{number}.jpg")
            path.write_bytes(images.encode(cv2.resize(photo, (128, 128), interpolation=cv2.INTER_CUBIC)))
        write_map(floor.grid, out)
        minutes = report["sim_seconds"] / 60
        area = f"{cleaned_m2} square metres " if cleaned_m2 else ""
        title = f"{report['goal'][:60]}: {outcome(report, missed)['status']}, {area}in {max(minutes, 1):.0f} min"
        draw(
            floor,
            floor_map,
            Layers(cleaned, left & asked, beyond & (asked | everywhere)),
            title,
            out / "run.png",
            obstacles,
        )
    return {"cleaned_m2": cleaned_m2, "rooms": rooms, "obstacles": [row for row, _ in obstacles], "unreached": missed}


def _obstacles(belief: Belief) -> list[tuple[dict[str, Any], Array]]:
    """Each with its photo. The surest come first."""
    floor_map, sights, camera = belief.floor_map, belief.sights, belief.camera
    if not (camera and sights.photos):
        return []
    names = {room.number: room.name for room in floor_map.rooms.all}
    loose = are_loose(floor_map, camera.marks)
    marks, all_chances = camera.marks[loose], camera.chances[loose]
    bunches = [(all_chances[members], marks[members].mean(axis=0)) for members in groups(marks)]
    rows: list[tuple[dict[str, Any], Array]] = []
    for chances, centre in sorted(bunches, key=lambda bunch: -bunch[0].sum()):
        if any(math.dist(centre, spill) < SAME_THING_M for spill in sights.spills):
            continue
        near = (
            t.label or t.name
            for t in floor_map.things.values()
            if t.chance >= BELIEVED_CHANCE
            and (t.is_low or not t.label)
            and math.dist(floor_map.locate(t.place), centre) < SAME_THING_M
        )
        photo = min(sights.photos, key=partial(_apart_m, centre)).photo
        row: dict[str, Any] = {"name": next(near, "unknown"), "room": names.get(floor_map.rooms.number_at(centre), "")}
        row |= {
            "x": round(float(centre[0]), 2),
            "y": round(float(centre[1]), 2),
            "chance": round(float(chances.max()), 2),
        }
        rows.append((row, photo))
    return rows


def _apart_m(point: Array, sighting: Sighting) -> float:
    return math.dist(point, sighting.point)
