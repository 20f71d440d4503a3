"""What a run cleaned and missed, by the robot's own belief."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from robot_agent.belief.trail import erase
from robot_agent.commands.picture import Layers, draw
from robot_agent.commands.robot import Robot
from robot_agent.geometry import Array
from robot_agent.gridmap import write_map
from robot_agent.motion.floor import Floor, distance_m
from robot_agent.motion.strokes import without_slivers

OUT_OF_REACH_M = 0.25  # from the floor that the nozzle can sweep; the strip along walls is nearer


def floor_report(robot: Robot, report: dict[str, Any], out: Path | None) -> dict[str, Any]:
    belief = robot.agent.belief
    known = belief.known
    if not known.graph.keyframes:
        return {}
    robot.agent.pilot.blocked.clear()
    floor = robot.agent.pilot.survey().floor()
    cell_m2 = floor.frame.cell_m**2
    untouched = np.ones(floor.frame.shape, bool)
    erase(untouched, floor.frame, floor.trail[floor.trail[:, 2] > 0, :2], floor.profile.swath_m / 2)
    cleaned = ~untouched & floor.grid.free
    left = without_slivers(floor.sweepable & untouched)
    shut_off = _shut_off(floor) & untouched
    targets = {event["target"] for event in report["events"] if event["do"] == "clean"}
    asked = np.isin(floor.labels, [room.number for room in known.rooms.all if room.name in targets])
    rooms = []
    for room in known.rooms.all:
        inside = floor.labels == room.number
        row = {"cleaned_m2": cleaned, "missed_m2": left & asked, "out_of_reach_m2": shut_off & asked}
        areas = {key: round(float((mask & inside).sum()) * cell_m2, 1) for key, mask in row.items()}
        rooms.append({"name": room.name, "area_m2": room.area_m2, **areas})
    facts = {"cleaned_m2": round(float(cleaned.sum()) * cell_m2, 1), "driven_m": round(belief.driven_m, 1)}
    if out:
        write_map(floor.grid, out)
        minutes = report["sim_seconds"] / 60
        title = f"{report['goal'][:60]}: {report['status']}, {facts['cleaned_m2']} square metres in {minutes:.0f} min"
        draw(floor, known, Layers(cleaned, left & asked, shut_off & asked), title, out / "run.png")
    return {**facts, "rooms": rooms}


def _shut_off(floor: Floor) -> Array:
    """Seen floor that the robot can't get to: behind a narrow gap, a low obstacle or a cliff."""
    beyond = floor.grid.free & ~floor.sweepable & ~floor.forbidden
    core = (beyond & (distance_m(floor.frame, floor.sweepable) > OUT_OF_REACH_M)).astype(np.uint8)
    square = np.ones((3, 3), np.uint8)
    core = cv2.morphologyEx(core, cv2.MORPH_OPEN, square, iterations=2)
    return beyond & (cv2.dilate(core, square, iterations=round(OUT_OF_REACH_M / floor.frame.cell_m)) > 0)
