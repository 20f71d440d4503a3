"""When each beam of a ROS scan is taken to have been measured."""

import types

import numpy as np
import pytest

from robot_agent import messages
from robot_agent.body import Pose
from robot_agent.perception.sync import Mount, OdometryLog


def ros_scan_errors_rad(span_deg, order, stamp_s, step_sign=1):
    """Of each beam's bearing, in a scan of 0.2 s that has just arrived, on a robot that turns at 1 rad/s."""
    angles_rad, times_s = np.radians(np.arange(span_deg)), np.linspace(0, 0.2, span_deg)[::order]
    scan = types.SimpleNamespace(
        header=types.SimpleNamespace(stamp=types.SimpleNamespace(sec=0, nanosec=stamp_s * 1e9)),
        **{"ranges": np.ones(span_deg), "range_min": 0.1, "range_max": 8, "angle_min": 0},
        **{"angle_increment": angles_rad[1], "time_increment": step_sign * 0.2 / (span_deg - 1)},
    )
    log = OdometryLog()
    for time_s in (-1, 0.2):
        log.add(time_s, Pose(yaw=time_s))
    x, y = log.place(messages.beams_of(scan, live=True), Mount()).T
    return np.angle((x + 1j * y) * np.exp(-1j * (angles_rad + times_s)))


@pytest.mark.parametrize("stamp_s", [0, 0.2], ids=["rplidar_ros", "ldlidar and hls_lfcd"])
def test_a_reversed_ros_scan_keeps_its_own_skew_and_is_placed_at_its_end(stamp_s):
    assert ros_scan_errors_rad(360, -1, stamp_s) == pytest.approx(np.linspace(0, 0.2, 360), abs=1e-6)


def test_a_ros_scan_whose_order_is_plain_is_straightened():
    assert ros_scan_errors_rad(270, 1, 0) == pytest.approx(0, abs=1e-6)
    assert ros_scan_errors_rad(360, -1, 0.2, step_sign=-1) == pytest.approx(0, abs=1e-6)
