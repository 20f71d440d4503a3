import contextlib
import subprocess
import sys

import numpy as np
import pytest
from helpers import SHARED, cli, needs_shared, run
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from robot_agent.errors import InputError
from robot_agent.gridmap import read_map
from robot_agent.operations.context import Context
from robot_agent.operations.files import map_log
from robot_agent.recording.recorder import TYPES
from robot_agent.recording.replay import replay
from robot_agent.runtime.job import Job
from robot_agent.safety.records import Wish


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    assert run("map the house", "studio", folder, record=folder / "run.mcap")["status"] == "done"
    return folder / "run.mcap"


def free_m2(folder):
    grid = read_map(folder / "map.yaml")
    return grid.free.sum() * grid.frame.cell_m**2


def test_a_recording_replays_exactly(recording):
    report = replay(recording)
    assert report["status"] == "done" and report["ticks"] > 100 and report["events"][0]["do"] == "say"


def test_several_recordings_replay_on_workers_and_a_bad_one_loses_nothing(recording, tmp_path):
    status, report = cli("replay", recording, tmp_path / "missing.mcap", recording, "--jobs", 2)
    assert status == 1 and [each["status"] for each in report["replays"]] == ["done", "error", "done"]


def test_a_job_that_ends_early_is_not_the_same(recording, monkeypatch):
    monkeypatch.setattr(Job, "behaviour", lambda job: iter([job.end("failed") or Wish()]))
    assert "drove on" in replay(recording)["message"]


@pytest.mark.parametrize("kind", ["mcap", "ros2", "ros1"])
def test_every_kind_of_bag_maps(recording, tmp_path, kind):
    bag = {"mcap": recording, "ros2": tmp_path / "bag", "ros1": tmp_path / "run.bag"}[kind]
    if kind != "mcap":
        with AnyReader([recording]) as reader, rosbag2.Writer(tmp_path / "bag", version=8) as writer:
            wanted = [c for c in reader.connections if c.topic in ("/scan", "/tf")]
            copies = {c.id: writer.add_connection(c.topic, c.msgtype, typestore=TYPES) for c in wanted}
            for connection, time_ns, data in reader.messages(wanted):
                writer.write(copies[connection.id], time_ns, data)
    if kind == "ros1":
        subprocess.run([sys.executable, "-m", "rosbags.convert", "--src", tmp_path / "bag", "--dst", bag], check=True)
    map_log(Context(None), bag, out=tmp_path)
    assert 11 < free_m2(tmp_path) < 14


@settings(max_examples=25)
@given(st.floats(0, 1), st.binary(max_size=30), st.sampled_from([".mcap", ".bag", ".db3"]))
def test_a_cut_off_bag_is_refused(recording, share, tail, suffix):
    data, path = recording.read_bytes(), recording.with_name(f"cut{suffix}")
    path.write_bytes(data[: int(share * (len(data) - 50))] + tail)
    with pytest.raises(InputError):
        replay(path)
    with contextlib.suppress(InputError):
        assert map_log(Context(None), path, out=path.parent / "cut")["scans"]


@needs_shared
def test_the_neato_bag(tmp_path):
    status, report = cli("map", SHARED / "data/logs/neato_bag", "--out", tmp_path)
    steps = np.diff(np.loadtxt(tmp_path / "trajectory.tum")[:, 1:3], axis=0)
    assert (status, report["scans"]) == (0, 219) and np.hypot(*steps.T).max() < 0.15 and free_m2(tmp_path) > 10


def test_a_recorded_frame_has_its_camera_info_and_its_transform(studio, tmp_path, vision):
    run("go to the bedroom", "studio", studio, camera=True, record=tmp_path / "run.mcap")
    with AnyReader([tmp_path / "run.mcap"]) as reader:
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    image, info = last["/camera/image_raw/compressed"], last["/camera/camera_info"]
    assert image.header == info.header and info.k[2] == info.width / 2
    assert info.header.frame_id in [link.child_frame_id for link in last["/tf"].transforms]
