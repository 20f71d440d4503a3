import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, write_map, write_world
from hypothesis import given, settings
from hypothesis import strategies as st

from robot_agent.cli.arguments import find_command
from robot_agent.cli.dispatch import prepare
from robot_agent.errors import InputError
from robot_agent.runner import Runner

BENCH = ["bench", "clean", "--seeds", "0-1", "--worlds"]
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


def dies_once(marker):
    if marker.name == "1" and not marker.exists():
        marker.touch()
        dies(marker)
    return marker.name


def dies(_):
    os.kill(os.getpid(), signal.SIGKILL)


def waits_once(marker):
    if marker.name == "waiting" and not marker.exists():
        marker.touch()
        time.sleep(100)
        return "its node was not lost"
    return marker.name


def repeatable(report):
    timed = ("wall_seconds", "tick_ms_p99")
    return [{key: value for key, value in row.items() if key not in timed} for row in report["results"]]


@pytest.mark.slow
def test_a_lost_local_worker_loses_no_result(tmp_path):
    with closing(Runner(2)) as runner:
        assert runner.map(dies_once, [tmp_path / name for name in "0123"]) == list("0123")
        with pytest.raises(InputError, match="keep dying"):
            runner.map(dies, [0])


def test_a_cancel_does_not_wait_for_the_workers(tmp_path):
    cancelled = threading.Event()
    with closing(Runner(2, cancelled=cancelled)) as runner:
        for _, name in runner.each(waits_once, [tmp_path / "waiting", tmp_path / "quick"]):
            assert name == "quick"
            cancelled.set()
    assert cancelled.is_set()


@pytest.mark.slow
def test_practice_gives_the_same_on_workers(tmp_path, situation):
    words = ["practice", "--max-calls", 13, "--situation", situation, "--yes", "--state"]
    here = cli(*words, tmp_path / "here")[1]
    if here["status"] == "unavailable":
        pytest.skip(here["message"])
    assert here["llm_calls"] == 13 and cli(*words, tmp_path / "away", "--jobs", 2)[1] == here


def test_bench_scores_a_map_and_goes_on_where_it_stopped(tmp_path):
    grey = np.pad(np.full((34, 36), 254, np.uint8), 2)
    world = write_map(tmp_path, grey)
    (suite := tmp_path / "suite.yaml").write_text("goals: [clean the house]")
    words = ["bench", suite, "--worlds", world, "--out", tmp_path / "out", "--jobs", 1, "--seeds", 0]
    status, first = cli(*words)
    [row] = first["results"]
    assert status == 0 and row["coverage"] > 0.95 and 0.3 < row["efficiency"] < 1 and row["docked"]
    with (tmp_path / "out/results.jsonl").open("a") as lines:
        lines.write('\n{"format": 1, "tri')
    both = cli(*words, 1)[1]
    assert both["results"][0] == row and both["summary"][0]["trials"] == 2 and "1 of 2 trials" in both["message"]


@pytest.mark.slow
def test_ray_gives_the_same_results_and_outlives_a_worker_and_a_node(tmp_path):
    pytest.importorskip("ray")
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("the cluster is kept to loopback by a network namespace, which can't be made here")
    local = cli(*BENCH, write_world(tmp_path, 1.8, 1.7), "--jobs", 2)[1]
    script = Path(__file__).with_name("ray_cluster.py")
    printed = subprocess.run([*UNSHARE, sys.executable, script, tmp_path], stdout=subprocess.PIPE, timeout=200).stdout
    results = json.loads(printed.splitlines()[-1])
    assert results["killed"] == list("012") and results["lost node"] == ["quick", "waiting"]
    assert len(local["results"]) == 4 and repeatable(results["bench"]) == repeatable(local)


def test_a_cluster_that_is_not_there_is_refused():
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "local", ""):
            with pytest.raises(InputError, match="Can't join"):
                Runner(ray=address).map(abs, [1])


@settings(max_examples=60)
@given(st.text("0123456789-, x٣", max_size=25))
def test_any_seeds_are_read_or_refused(text):
    try:
        [seeds] = prepare(*find_command(["bench", "--seeds", text]))[1].seeds
    except InputError:
        return
    assert 0 < len(seeds) <= 10_000 and min(seeds) >= 0
