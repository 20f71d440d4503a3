import bz2
import contextlib
import gzip
import math
import time
from functools import partial

import numpy as np
import pytest
from helpers import SHARED, cli, judge, needs_shared, write_world
from hypothesis import given
from hypothesis import strategies as st
from robot_agent_drivers.carmen import read_log
from robot_agent_sim.lidar import Lidar
from robot_agent_sim.worldfile import load_world
from scipy.sparse.csgraph import dijkstra

from robot_agent.background import Background
from robot_agent.belief.slam.graph import PoseGraph
from robot_agent.belief.slam.tracker import Slam
from robot_agent.body import Scan
from robot_agent.errors import InputError
from robot_agent.geometry import Pose, resample
from robot_agent.gridmap import read_map
from robot_agent.operations.context import Context
from robot_agent.operations.files import map_log
from robot_agent.perception.scan import to_cloud


def flaser(ranges, time_s):
    return f"FLASER {len(ranges)} {' '.join(map(str, ranges))} 0 0 0 0 0 0 {time_s} host 0\n"


def wall(count):
    return [round(2 / max(math.cos(a), abs(math.sin(a))), 3) for a in np.linspace(-1.57, 1.57, count)]


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.floats(0, 5)), max_size=30), st.integers(0, 11))
def test_distances_along_links_are_the_shortest(links, start):
    graph, lengths_m = PoseGraph(poses=np.zeros((12, 3))), np.full((12, 12), np.inf)
    for a, b, metres in links:
        graph.link(a, b, Pose(metres), np.eye(3))
        lengths_m[a, b] = min(lengths_m[a, b], metres + 0.05)
    assert graph.linked_m(start) == pytest.approx(dijkstra(lengths_m, directed=False, indices=start))


def test_work_with_a_lag_arrives_on_the_same_tick_however_long_it_takes():
    background = Background(lockstep=True)
    futures = [background.submit(partial(time.sleep, seconds), lag) for seconds, lag in ((0, 2), (0.2, 2), (0, 0))]
    assert [background.between_ticks() for _ in range(3)] == [[3], [], [1, 2]]
    assert all(future.done() for future in futures)


def test_a_loop_closes_and_more_laps_add_no_keyframes(tmp_path):
    rng = np.random.default_rng(0)
    ring = np.array([(1, 1), (13, 1), (13, 9), (1, 9), (1, 1)], float)
    posts = [{"at": (p + rng.choice([-0.7, 0.7], 2)).tolist(), "size": [0.3, 0.3]} for p in resample(ring, 1.7)]
    core = [[2, 2], [12, 2], [12, 8], [2, 8], [2, 2]]
    world = load_world(str(write_world(tmp_path, 14, 10, walls=[core], furniture=posts, dock=[1, 1, 0])), 0.17)
    lidar, background = Lidar(world, rng), Background(lockstep=True)
    slam, odometry, last, counts = Slam(Pose(1, 1), background), Pose(), Pose(1, 1), []
    for _ in range(3):
        for x, y in resample(ring, 0.05):
            step, last = last.to(Pose(x, y)), Pose(x, y)
            odometry = odometry.then(Pose(step.x * 1.03, step.y * 1.03, 0.002))
            slam.predict(odometry)
            slam.correct(to_cloud(lidar.scan(last, 0), Pose()))
            background.between_ticks()
        counts.append(len(slam.graph.keyframes))
    assert slam.loops_closed >= 1 and slam.pose.distance_m(last) < 0.02
    assert counts[2] <= counts[0] + 3


@given(st.lists(st.lists(st.floats(width=32) | st.floats(0, 5), max_size=80), max_size=5))
def test_any_ranges_leave_the_pose_finite(scans):
    slam = Slam(Pose(), Background(lockstep=True))
    for ranges in [wall(90), *scans]:
        slam.correct(to_cloud(Scan(0, np.linspace(-1.57, 1.57, len(ranges)), np.array(ranges, float)), Pose()))
    assert np.isfinite(slam.pose).all()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_a_rough_log_gets_a_pose_for_every_scan(tmp_path, pack):
    lines = [flaser([0] * 180, 1), flaser(wall(180), 3), flaser(["nan", "inf", 0, *wall(181)[3:]], 2), "FLASER 180 1"]
    (tmp_path / "log").write_bytes(pack(("\ufeff" + "".join(lines)).replace("\n", "\r\n").encode()))
    map_log(Context(None), tmp_path / "log", out=tmp_path)
    poses = np.loadtxt(tmp_path / "trajectory.tum")
    assert poses[:, 0].tolist() == [1, 3, 2] and np.abs(poses[:, 1:3]).max() < 0.05
    assert read_map(tmp_path / "map.yaml").occupied.any()


@given(
    st.lists(
        st.sampled_from(
            [
                "FLASER",
                "ROBOTLASER1",
                "RAWLASER1",
                "ODOM",
                "0",
                "PARAM",
                "robot_frontlaser_offset",
                "2",
                "-1",
                "nan",
                "1e999",
                "x",
                "\n",
            ]
        )
    )
)
def test_any_log_is_read_or_refused(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "fuzz.clf"
    path.write_text(" ".join(words))
    with contextlib.suppress(InputError):
        log = read_log(path)
        assert all(len(scan.ranges_m) == len(scan.angles_rad) for scan in log.scans)
        assert np.isfinite(log.odometry).all() and np.isfinite(log.stamps_s).all()


def test_a_cut_off_archive_gives_what_is_whole(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress((3 * flaser(wall(180), 1)).encode())[:-9])
    status, report = cli("map", tmp_path / "log.gz", "--out", tmp_path)
    assert status == 0 and report["scans"] >= 2 and "cut off" in report["assumptions"][0]


@needs_shared
@pytest.mark.parametrize("name", ["intel", "aces"])
@pytest.mark.slow
def test_real_logs(tmp_path, name):
    map_log(Context(None), SHARED / f"data/logs/{name}.clf.bz2", out=tmp_path)
    assert judge("relations", SHARED / f"data/logs/{name}.relations", tmp_path / "trajectory.tum")["error_m"] < 0.045
