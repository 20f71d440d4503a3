"""Draws the plots in docs/ from what cleaning.py, mapping.py and growth.py have left in their --out."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from common import OUT

from robot_agent.gridmap import read_map

DOCS = Path(__file__).parents[1] / "docs"
OURS, SECOND, PEER = "#2f6db5", "#8fb8e8", "#c9853a"


def column(name: str, key: str, **where: str) -> list[Any]:
    rows = json.loads((args.out / f"{name}.json").read_text())
    return [row[key] for row in rows if where.items() <= row.items()]


def panels(count: int) -> tuple[Any, Any]:
    return plt.subplots(1, count, figsize=(3.9 * count, 3.1), layout="constrained")


def cleaning() -> None:
    figure, axes = panels(3)
    for run, label, colour in (("first", "first run", SECOND), ("saved", "saved map", OURS)):
        area_m2 = column("homes", "reachable_m2", run=run)
        axes[0].semilogx(area_m2, np.multiply(column("homes", "coverage", run=run), 100), "o", c=colour, label=label)
        axes[1].semilogx(area_m2, column("homes", "efficiency", run=run), "o", c=colour)
        axes[2].semilogx(area_m2, column("homes", "m2_per_minute", run=run), "o", c=colour)
    for each, title in zip(axes, ("Coverage, %", "Efficiency", "Pace, m² a minute"), strict=True):
        each.set(title=title, xlabel="reachable floor, m²")
        each.set_xticks([30, 60, 120, 240], ["30", "60", "120", "240"])
        each.minorticks_off()
    axes[0].set_ylim(95, 100)
    axes[1].set_ylim(0, 1)
    axes[2].set_ylim(0)
    axes[0].legend(loc="lower right")
    figure.savefig(DOCS / "cleaning.png")


def mapping() -> None:
    figure, axes = panels(3)
    logs = np.arange(len(names := column("slam", "log", system="ours")))
    for each, key, scale, title in ((axes[0], "error_m", 100, "Error, cm"), (axes[1], "cpu_s", 1, "CPU time, s")):
        for shift, system, colour in ((-0.2, "ours", OURS), (0.2, "yag_slam", PEER)):
            values = np.multiply(column("slam", key, system=system), scale)
            each.bar_label(
                each.bar(logs + shift, values, 0.4, color=colour, label=system.replace("_", "-")), fmt="%.1f"
            )
        each.set(
            title=title, xticks=logs, xticklabels=[name.upper() if name == "aces" else name.title() for name in names]
        )
    axes[0].legend()
    grid = read_map(args.out / "intel-ours/map.yaml")
    rows, columns = (np.flatnonzero(grid.free.sum(axis) > 40) for axis in (1, 0))
    shades = np.where(grid.occupied, 0, np.where(grid.free, 1, 0.85))[rows[0] : rows[-1], columns[0] : columns[-1]]
    axes[2].imshow(shades, cmap="gray", origin="lower")
    axes[2].set_title("Our map of the Intel lab")
    axes[2].axis("off")
    figure.savefig(DOCS / "mapping.png")


def growth() -> None:
    figure, axes = plt.subplots(2, 3, figsize=(11.7, 5.4), layout="constrained")
    plots = {
        ("floors", "floor_m2", "floor, m²"): {
            "cpu_s": "CPU time, s",
            "peak_mb": "Peak memory, MB",
            "map_kb": "Saved map, kB",
        },
        ("runs", "run", "run"): {
            "wall_error_cm": "Wall error, cm",
            "wall_cells": "Wall cells",
            "map_kb": "Saved map, kB",
        },
    }
    for row, ((name, along, label), titles) in zip(axes, plots.items(), strict=True):
        for each, (key, title) in zip(row, titles.items(), strict=True):
            each.plot(column(name, along), values := column(name, key), ".-", c=OURS)
            each.set(title=title, xlabel=label, xlim=0, ylim=(0, 1.2 * max(values)))
    figure.savefig(DOCS / "growth.png")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--out", type=Path, default=OUT)
    args = arguments.parse_args()
    plt.switch_backend("agg")
    plt.rcParams |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
    for draw in (cleaning, mapping, growth):
        draw()
