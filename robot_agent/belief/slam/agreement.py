"""Finds the clock and the mount by which a log's odometry agrees with its scans.

Pairs of scans, spread over the log, each tell a step of the LiDAR. The odometry must tell the same steps.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from robot_agent.belief.slam.steps import step_between, surfels_of
from robot_agent.geometry import Array, Pose
from robot_agent.perception.logs import Clock, Log
from robot_agent.perception.sync import Mount

PAIRS, PAIR_S = 150, 0.4
STEP_M, STEP_RAD, SLIP_SHARE = 0.015, 0.02, 0.15  # the error of a step, at rest and for its size
MOVING = 0.05  # metres plus radians
MAX_CHI2 = 9.0
CHANGE_CHI2 = 25.0  # what each departure from the log's own word must gain
MAX_DELAY_S = 2.0
MAX_SCALE_ERROR = 0.12
OFFSET_M = 0.15  # how far a LiDAR usually is from the middle
MAX_DISAGREEING, MIN_EVIDENCE = 0.3, 4  # of the pairs that moved


@dataclass(frozen=True)
class Setup:
    """How the scans relate to the odometry."""

    clock: Clock
    mount: Mount
    delay_s: float = 0.0  # added to the scans' times
    scale: float = 1.0  # of the odometry's distances
    stalls: bool = False  # the odometry at times stands still while the robot moves


class Pairs:
    """The steps that the scans tell."""

    def __init__(self, log: Log) -> None:
        self._log, times_s = log, log.clocks[0].scans_s
        self._odometry = np.column_stack([log.odometry[:, :2], np.unwrap(log.odometry[:, 2])])
        gap = int(np.clip(PAIR_S / max(np.median(np.diff(times_s)), 0.01), 1, 20)) if len(times_s) > 1 else 1
        firsts = np.arange(0, len(times_s) - gap, max((len(times_s) - gap) // PAIRS, 1))
        self._ends = np.column_stack([firsts, firsts + gap])
        guesses = zip(*self._predicted(Setup(log.clocks[0], log.mount or Mount())), strict=True)
        steps = [
            step_between(surfels_of(log.scans[a]), surfels_of(log.scans[b]), Pose(move.real, move.imag, turn))
            for (a, b), (move, turn) in zip(self._ends, guesses, strict=True)
        ]
        self._ends = self._ends[np.array([step is not None for step in steps], bool)]
        self._moves = np.array([complex(*step.pose.xy) for step in steps if step], complex)
        self._turns = np.array([step.pose.yaw for step in steps if step], float)
        self._blind = np.array([step.blind for step in steps if step], complex)

    def best_setup(self) -> Setup:
        rough = min(self._rough_setups(), key=self._cost)
        given = self._log.mount
        setups = [rough, self._refined(rough, fit_mount=True)]
        if given:
            setups += [self._refined(replace(rough, mount=given), fit_mount=False)]
        return min(setups if given else setups[1:], key=self._cost)

    def disagree(self, setup: Setup) -> bool:
        moves, turns = self._predicted(setup)
        moving = self._size(moves, turns) + self._size(self._moves, self._turns) > MOVING
        wrong = int((self._chi2(setup) > MAX_CHI2).sum())
        return wrong >= MIN_EVIDENCE and wrong > MAX_DISAGREEING * moving.sum()

    def stall(self, setup: Setup) -> bool:
        moves, turns = self._predicted(setup)
        stalled = (np.abs(moves) + np.abs(turns) < 1e-4) & (self._size(self._moves, self._turns) > MOVING)
        return bool(stalled.sum() >= MIN_EVIDENCE)

    def _rough_setups(self) -> Iterator[Setup]:
        """Turns show the delay and which way up the LiDAR is, whatever its yaw. Then the moves show that."""
        log = self._log
        for clock in log.clocks:
            for upside_down in (False, True):
                setup = Setup(clock, replace(log.mount or Mount(), upside_down=upside_down))
                delayed = [
                    replace(setup, delay_s=k / 10) for k in range(-round(10 * MAX_DELAY_S), round(10 * MAX_DELAY_S))
                ]
                for each in (setup, min(delayed, key=lambda s: np.minimum(self._errors(s)[2] ** 2, MAX_CHI2).sum())):
                    yield each
                    yield (each := self._scaled(each))
                    for yaw in np.radians(np.arange(-170, 181, 10)).tolist():
                        yield replace(each, mount=Mount(each.mount.pose._replace(yaw=yaw), upside_down))

    def _scaled(self, setup: Setup) -> Setup:
        """For odometry in another unit, or with the wrong size of wheel."""
        told_m, seen_m = np.abs(self._predicted(setup)[0]), np.abs(self._moves)
        straight = (self._blind == 0) & (seen_m > MOVING) & (told_m > 0) & (np.abs(self._turns) < seen_m)
        scale = float(np.median(seen_m[straight] / told_m[straight])) if straight.sum() >= MIN_EVIDENCE else 1.0
        return replace(setup, scale=scale) if abs(scale - 1) > MAX_SCALE_ERROR else setup

    def _refined(self, start: Setup, fit_mount: bool) -> Setup:
        mount, near = start.mount, self._log.mount or Mount()

        def setup(values: Array) -> Setup:
            pose = Pose(*values[:3].tolist()) if fit_mount else mount.pose
            return replace(start, mount=replace(mount, pose=pose), delay_s=float(values[3]) if start.delay_s else 0.0)

        def errors(values: Array) -> Array:
            prior = (values - (*near.pose.xy, mount.pose.yaw, start.delay_s)) / (OFFSET_M, OFFSET_M, 0.3, 0.3)
            return np.concatenate([*self._errors(setup(values)), prior])

        return setup(least_squares(errors, (*mount.pose, start.delay_s), loss="cauchy", x_scale=0.1).x)

    def _cost(self, setup: Setup) -> float:
        given, mount = self._log.mount, setup.mount
        changes = (
            setup.clock is not self._log.clocks[0],
            setup.delay_s != 0,
            (setup.scale != 1) / 5,
            mount.upside_down != (given or Mount()).upside_down,
            mount.pose != given.pose if given else abs(mount.pose.yaw) / 100,
        )
        return float(np.minimum(self._chi2(setup), MAX_CHI2).sum() + CHANGE_CHI2 * sum(changes))

    def _chi2(self, setup: Setup) -> Array:
        return np.asarray(np.square(self._errors(setup)).sum(axis=0))

    def _errors(self, setup: Setup) -> tuple[Array, Array, Array]:
        """Forward, sideways and in turn, each by its sigma."""
        moves, turns = self._predicted(setup)
        apart, size = self._seen(self._moves - moves), self._size(self._moves, self._turns)
        apart = apart / (STEP_M + SLIP_SHARE * np.abs(self._seen(self._moves)) + STEP_M * size)
        return apart.real, apart.imag, (self._turns - turns) / (STEP_RAD + SLIP_SHARE * size)

    def _seen(self, moves: Array) -> Array:
        return np.asarray(moves - self._blind * (moves * self._blind.conj()).real)

    def _size(self, moves: Array, turns: Array) -> Array:
        return np.asarray(np.abs(self._seen(moves)) + np.abs(turns))

    def _predicted(self, setup: Setup) -> tuple[Array, Array]:
        """The LiDAR's moves, as complex numbers, and its turns."""
        (x_m, y_m, yaw), clock = setup.mount.pose, setup.clock
        order, times_s = np.argsort(clock.odometry_s, kind="stable"), clock.scans_s[self._ends] + setup.delay_s
        x, y, heading = (np.interp(times_s, clock.odometry_s[order], column[order]) for column in self._odometry.T)
        places = setup.scale * (x + 1j * y) + complex(x_m, y_m) * np.exp(1j * heading)
        moves, turns = np.diff(places)[:, 0] * np.exp(-1j * (heading[:, 0] + yaw)), np.diff(heading)[:, 0]
        return (moves.conj(), -turns) if setup.mount.upside_down else (moves, turns)


def describe(mount: Mount) -> str:
    x_m, y_m, yaw = mount.pose
    place = f"at x {x_m:.2f} m and y {y_m:.2f} m, turned by {round(math.degrees(yaw)) % 360}°"
    return place + " and upside down" * mount.upside_down
