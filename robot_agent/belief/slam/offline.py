"""Gives each scan of a log an odometry that can be trusted, or refuses the log."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from robot_agent.belief.slam.agreement import Pairs, Setup, describe
from robot_agent.belief.slam.steps import step_between, surfels_of
from robot_agent.body import Scan
from robot_agent.errors import InputError
from robot_agent.geometry import Array, Pose
from robot_agent.perception.logs import Log
from robot_agent.perception.scan import Cloud, to_cloud
from robot_agent.perception.sync import Mount, OdometryLog

MAX_GAP_S = 1.0  # in the odometry
JUMP_M, JUMP_RAD = 0.5, 0.8  # between two scans, beyond five times the steps around it
MAX_BLIND_SCANS = 8


def clouds_of(log: Log) -> Iterator[tuple[Cloud, Pose]]:
    """Each scan in the robot's frame, with its odometry. What was assumed is added to the log's notes."""
    setup, fault = _check(log)
    mount, times_s = setup.mount, setup.clock.scans_s + setup.delay_s
    wheels, poses = OdometryLog(len(log.odometry)), list[Pose]()
    if fault:
        trusted, poses = np.zeros(len(log.scans), bool), [Pose()] * len(log.scans)
    else:
        for row in np.argsort(setup.clock.odometry_s, kind="stable").tolist():
            wheels.add(setup.clock.odometry_s[row], Pose(*(log.odometry[row] * (setup.scale, setup.scale, 1)).tolist()))
        poses = [Pose(*row) for row in wheels.at_each(times_s).tolist()]
        trusted = _trusted(log, setup, np.array(poses))
        fault = "The odometry has gaps, jumps or stalls"
    if not trusted[1:].all():
        log.notes.append(f"{fault}, so {(~trusted[1:]).sum():,} steps were found from the scans alone.")
    laser, pose = _LaserOdometry(log, mount, fault), Pose()
    for k, beams in enumerate(log.scans):
        if k:
            pose = pose.then(poses[k - 1].to(poses[k]) if trusted[k] else laser.step_to(k))
        if trusted[k : k + 2].all() and beams.times_s.any():
            points = wheels.place(beams._replace(times_s=beams.times_s + times_s[k]), mount)
            scan = mount.scan(points, poses[k], 0.0)
        else:
            scan = Scan(0.0, mount.bearings(beams.angles_rad), beams.ranges_m)
        yield to_cloud(scan, mount.position), pose


def _check(log: Log) -> tuple[Setup, str]:
    """With why the odometry is of no use, if so."""
    as_given = Setup(log.clocks[0], log.mount or Mount())
    if not len(log.odometry):
        return as_given, "There is no odometry"
    if not np.ptp(log.odometry, axis=0).max() > 1e-3:
        return as_given, "The odometry never moves"
    pairs = Pairs(log)
    if pairs.disagree(setup := pairs.best_setup()):
        if not pairs.stall(setup):
            return as_given, "The odometry disagrees with the scans, whatever the clock and the mount"
        setup = as_given if log.mount else setup
    if log.mount and setup.mount.upside_down != log.mount.upside_down:
        raise InputError(
            "The scans turn one way and the odometry the other, so the map could come out mirrored. "
            "Check whether the LiDAR's transform has it the right way up, and the sign of the odometry's turns."
        )
    if not log.mount:
        log.notes.append(f"No transform gives the LiDAR's mount. By the data it is {describe(setup.mount)}.")
    elif setup.mount != log.mount:
        log.notes.append(
            f"The LiDAR's mount is given as {describe(log.mount)}. By the data it is {describe(setup.mount)}."
        )
    log.notes += filter(None, [setup.clock.note])
    if setup.delay_s:
        log.notes.append(f"The scans' clock was moved by {setup.delay_s:+.2f} s, to agree with the odometry.")
    if setup.scale != 1:
        log.notes.append(f"The odometry's distances were multiplied by {setup.scale:.3g}, to agree with the scans.")
    return replace(setup, stalls=pairs.stall(setup)), ""


def _trusted(log: Log, setup: Setup, poses: Array) -> Array:
    """For each scan, whether the odometry tells the step to it."""
    known_s, times_s = np.sort(setup.clock.odometry_s), setup.clock.scans_s + setup.delay_s
    after = np.searchsorted(known_s, times_s).clip(max=len(known_s) - 1)
    covered = np.minimum(abs(known_s[after] - times_s), abs(known_s[(after - 1).clip(0)] - times_s)) < MAX_GAP_S / 2
    steps = np.diff(poses, axis=0, prepend=poses[:1])
    sizes = np.maximum(np.hypot(*steps[:, :2].T) / JUMP_M, np.abs(steps[:, 2]) / JUMP_RAD)
    elapsed_s = np.diff(log.stamps_s, prepend=log.stamps_s[0])
    jumps = (sizes > 1 + 5 * median_filter(sizes, 7)) & (sizes > 2 * elapsed_s)
    return np.asarray(covered & np.roll(covered, 1) & ~jumps & ~(setup.stalls & (sizes < 1e-4)))


class _LaserOdometry:
    """Each step is expected to be like the last."""

    def __init__(self, log: Log, mount: Mount, fault: str) -> None:
        self._scans, self._mount, self._fault = log.scans, mount, fault
        self._last, self._blind_scans = Pose(), 0

    def step_to(self, k: int) -> Pose:
        step = step_between(surfels_of(self._scans[k - 1]), surfels_of(self._scans[k]), self._last)
        self._blind_scans = max(self._blind_scans - 1, 0) if step and not step.blind else self._blind_scans + 1
        if self._blind_scans > MAX_BLIND_SCANS:
            raise InputError(
                f"{self._fault}, and near scan {k} the scans alone can't tell how the robot moved, as in a bare "
                "corridor. Record again with working odometry, stamped by the same clock as the scans."
            )
        if step and not step.blind:
            self._last = step.pose
        elif step:
            move, before = complex(*step.pose.xy), complex(*self._last.xy)
            move += step.blind * ((before - move) * step.blind.conjugate()).real
            self._last = Pose(move.real, move.imag, step.pose.yaw)
        (x, y, yaw), at = self._last, self._mount.pose
        return at.then(Pose(x, -y, -yaw) if self._mount.upside_down else self._last).then(at.to(Pose()))
