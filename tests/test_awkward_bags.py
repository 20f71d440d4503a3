"""Bags as people bring them. The map is right, or the refusal names the cause."""

import math
import shutil
import sqlite3

import numpy as np
import pytest
import zstandard
from drives import EPOCH_S, ROOM, Drive, ranges_m
from helpers import SHARED, judge, needs_shared

from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.operations.context import Context
from robot_agent.operations.files import map_log

BACKWARDS = Pose(-0.1, 0.03, math.pi)


def contents(path):
    return {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()}


def mapped(drive, path, out):
    """The report, once the whole path has been found right, and the user's files as they were."""
    before = contents(path)
    report = map_log(Context(None), path, out=out)
    found = np.loadtxt(out / "trajectory.tum")[:, 1:3]
    assert np.hypot(*(found - np.array(drive.path())[: len(found), :2]).T).max() < 0.12
    assert contents(path) == before
    return report


FAULTS = {
    "none": (Drive(), ""),
    "none, in a corridor": (Drive(corridor=True), ""),
    "a namespace": (Drive(prefix="/robot1"), ""),
    "odometry on tf, by any name": (Drive(odometry_frame="wheels"), ""),
    "no mount": (Drive(mount=BACKWARDS, told_mount=None), "turned by 180°"),
    "no mount, sideways": (Drive(mount=Pose(0.15, 0, -1.57), told_mount=None), "turned by 270°"),
    "no mount, upside down": (Drive(upside_down=True, told_mount=None), "upside down"),
    "no mount, in a corridor": (Drive(corridor=True, mount=BACKWARDS, told_mount=None), "turned by 180°"),
    "a wrong mount": (Drive(mount=BACKWARDS, told_mount=Pose()), "turned by 180°"),
    "a true mount, upside down": (Drive(upside_down=True), ""),
    "time since boot": (Drive(corridor=True, scan_stamp=lambda t: t - EPOCH_S + 80), "clock"),
    "three seconds late": (Drive(corridor=True, scan_stamp=lambda t: t - 3), "clock"),
    "a little late": (Drive(scan_stamp=lambda t: t - 0.4), "clock"),
    "no stamps": (Drive(scan_stamp=lambda t: 0), "clock"),
    "a clock that is set midway": (Drive(scan_stamp=lambda t: t + 3600 * (t > EPOCH_S + 9)), "clock"),
    "no odometry": (Drive(odometry=lambda k, pose: None), "no odometry"),
    "odometry at rest": (Drive(odometry=lambda k, pose: Pose(1, 2)), "never moves"),
    "odometry that stalls": (Drive(odometry=lambda k, pose: pose if k < 50 else Pose(1.8)), "scans alone"),
    "odometry that ends": (Drive(odometry=lambda k, pose: pose if k < 80 else None), "scans alone"),
    "odometry with a gap": (Drive(odometry=lambda k, pose: None if 55 < k < 95 else pose), "scans alone"),
    "odometry that is reset": (Drive(odometry=lambda k, pose: pose if k < 50 else Pose(1.8).to(pose)), "jumps"),
    "odometry in millimetres": (Drive(odometry=lambda k, p: Pose(1000 * p.x, 1000 * p.y, p.yaw)), "by 0.001"),
    "wheels of the wrong size": (Drive(corridor=True, odometry=lambda k, pose: Pose(pose.x / 1.3)), "by 1.3"),
    "odometry of another drive": (Drive(odometry=lambda k, pose: Pose(k / 30, 0, math.sin(k / 7))), "disagrees"),
    "odometry with NaN": (Drive(odometry=lambda k, pose: pose if k % 9 else Pose(math.nan)), ""),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_data_tells_what_the_bag_does_not(tmp_path, fault):
    drive, said = FAULTS[fault]
    notes = mapped(drive, drive.write(tmp_path / "in/run"), tmp_path / "out")["assumptions"]
    assert said in " ".join(notes) and bool(notes) == bool(said)


@pytest.mark.parametrize(
    ("drive", "cause"),
    [
        (Drive(corridor=True, odometry=lambda k, pose: Pose()), "odometry never moves"),
        (Drive(corridor=True, odometry=lambda k, pose: None), "no odometry"),
        (Drive(corridor=True, odometry=lambda k, pose: pose if k < 30 else None), "gaps"),
        (Drive(corridor=True, odometry=lambda k, pose: pose if k < 30 else Pose(1.5)), "odometry"),
        (Drive(upside_down=True, told_mount=Pose(0.1)), "mirrored"),
    ],
)
def test_what_the_data_cannot_tell_is_refused(tmp_path, drive, cause):
    with pytest.raises(InputError, match=cause):
        map_log(Context(None), drive.write(tmp_path / "run"), out=tmp_path)


def cut(file, share=0.7):
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    return file


def packed(file):
    file.with_name(f"{file.name}.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    file.unlink()
    return file.with_name(f"{file.name}.zstd")


def without_metadata(folder):
    (folder / "metadata.yaml").write_text("")
    return folder


def with_a_journal(folder):
    """The recorder is killed while its last messages are only in the write-ahead log."""
    database = sqlite3.connect(folder / "run.db3", isolation_level=None)
    rows = database.execute("SELECT * FROM messages WHERE id > 50").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 50; PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    copy = shutil.copytree(folder, folder.with_name("killed"))
    database.close()
    return copy


def still_active(file):
    data = bytearray(cut(file, 0.9).read_bytes())
    at = data.index(b"index_pos=") + 10
    data[at : at + 8] = bytes(8)
    file.with_suffix(".bag.active").write_bytes(data)
    return file.with_suffix(".bag.active")


FILES = {
    "a folder called x.bag": (lambda d, at: d.write(at / "x.bag", "db3"), 1),
    "empty metadata": (lambda d, at: without_metadata(d.write(at / "run")), 1),
    "a lone compressed db3": (lambda d, at: packed(d.write(at / "run", "db3") / "run.db3"), 1),
    "a lone compressed mcap": (lambda d, at: packed(d.write(at / "run") / "run.mcap"), 1),
    "compressed messages": (lambda d, at: d.write(at / "run", "db3", "MESSAGE") / "run.db3", 1),
    "a write-ahead log": (lambda d, at: with_a_journal(d.write(at / "run", "db3")), 1),
    "ROS 1, with bz2": (lambda d, at: d.write_ros1(at / "run.bag", "BZ2"), 1),
    "a cut mcap": (lambda d, at: cut(d.write(at / "run") / "run.mcap"), 0.6),
    "a cut mcap with zstd": (lambda d, at: cut(d.write(at / "run", compression="STORAGE") / "run.mcap"), 0.3),
    "a cut db3": (lambda d, at: cut(d.write(at / "run", "db3") / "run.db3").parent, 0.6),
    "a cut archive": (lambda d, at: cut(packed(d.write(at / "run") / "run.mcap")), 0.3),
    "a cut ROS 1 bag with lz4": (lambda d, at: cut(d.write_ros1(at / "run.bag", "LZ4")), 0.5),
    "an active ROS 1 bag": (lambda d, at: still_active(d.write_ros1(at / "run.bag")), 0.8),
}


@pytest.mark.parametrize("kind", FILES)
def test_all_that_is_whole_is_read(tmp_path, kind):
    (drive, (make, share)), folder = (Drive(), FILES[kind]), tmp_path / "in"
    folder.mkdir()
    report = mapped(drive, make(drive, folder), tmp_path / "out")
    assert report["scans"] >= share * len(drive.path()) and ("cut off" in str(report["assumptions"])) == (share < 1)


def test_a_folder_of_several_recordings_is_refused(tmp_path):
    shutil.copy(Drive().write(tmp_path / "run") / "run.mcap", tmp_path / "run/other.mcap")
    with pytest.raises(InputError, match="several recordings"):
        map_log(Context(None), tmp_path / "run", out=tmp_path)


@pytest.mark.parametrize("form", ["ROBOTLASER1", "RAWLASER1"])
def test_carmens_newer_lines(tmp_path, form):
    drive, lines, angles = Drive(), [], np.radians(np.arange(-120, 121.0))
    for k, pose in enumerate(drive.path()):
        laser = pose.then(drive.mount)
        beams = [0, angles[0], np.ptp(angles), math.radians(1), 8, 0.01, 0, 241, *ranges_m(ROOM, laser, angles), 1, 9]
        poses = [*laser, *pose, 0, 0, 0.5, 0.3, 1e6] * (form == "ROBOTLASER1")
        lines += [["ODOM", *pose, 0, 0, 0, k / 10, "host", 0], [form, *beams, *poses, k / 10, "host", 0]]
    (log := tmp_path / "in/run.log").parent.mkdir()
    log.write_text("PARAM robot_frontlaser_offset 0.1\n" + "\n".join(" ".join(map(str, line)) for line in lines))
    assert mapped(drive, log, tmp_path / "out")["assumptions"] == []


@needs_shared
@pytest.mark.slow
def test_the_files_that_people_reported():
    cases = [case for case in (SHARED / "data/inputs").iterdir() if "see" not in (case / "expect.json").read_text()]
    assert judge("inputs", *cases)["failed"] == {}
