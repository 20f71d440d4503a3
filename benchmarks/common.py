"""Runs the product and the scorers as a user would: as programs."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("shared", type=Path, help="the folder that holds data/ and judge/")
    arguments.add_argument("--out", type=Path, default=Path("out/benchmarks"))
    return arguments


def robot_agent(*words: object) -> dict[str, Any]:
    """The command's report, with the process's peak memory and CPU time added."""
    command = [sys.executable, "-m", "robot_agent.cli", *map(str, words), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout
    report = json.loads(process.stdout.read())
    usage = os.wait4(process.pid, 0)[2]
    return report | {"peak_mb": round(usage.ru_maxrss / 1024), "cpu_s": round(usage.ru_utime + usage.ru_stime, 1)}


def judge(shared: Path, scorer: str, *words: object) -> dict[str, Any]:
    command = [sys.executable, shared / "judge" / f"{scorer}.py", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{scorer} refused {words}: {done.stderr}")
    return json.loads(done.stdout)


def print_table(rows: list[dict[str, Any]]) -> None:
    """As Markdown."""
    print("|", " | ".join(rows[0]), "|\n|" + "---|" * len(rows[0]))
    for row in rows:
        print("|", " | ".join(f"{v:.4g}" if isinstance(v, float) else str(v) for v in row.values()), "|")
    print()
