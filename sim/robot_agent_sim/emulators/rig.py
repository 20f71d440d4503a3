"""A profile's base and LiDAR on ptys, with the PyBullet world behind them, in real time."""

import math
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from robot_agent_hardware.profile import Profile, save_profile

from robot_agent.body import BodyOptions, Command, RobotProfile
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.geometry import Array
from robot_agent_sim.body import SimBody
from robot_agent_sim.emulators import boards, lidars, roomba
from robot_agent_sim.emulators.cable import Cable, Device
from robot_agent_sim.emulators.wheels import Wheels
from robot_agent_sim.flaws import draw_flaws
from robot_agent_sim.worldfile import load_world

STEP_S = 0.02


class Rig:
    """The profile is taken as the truth about the robot. Its camera is left out."""

    def __init__(self, profile: Profile, options: BodyOptions, folder: Path) -> None:
        self.wheels = Wheels()
        self._profile, self._mount, self._folder = profile, profile.mount(), make_folder(folder).resolve()
        base, lidar = self._base(), self._lidar()
        lidar.baud = profile.lidar.baud or lidar.baud
        base.baud = profile.base.baud or base.baud
        body = replace(profile.for_agent(), cliff_bearings_rad=RobotProfile.cliff_bearings_rad, camera=None)
        world = load_world(options.world, body.radius_m, "dock" not in body.lacks)
        flaws = replace(draw_flaws(options.realism, options.seed), sweep_s=0.0)  # the LiDARs skew their own scans
        self._body = SimBody(world, options, body, STEP_S, flaws=flaws)
        self.wheels.percept = self._body.sense()
        self.base, self.lidar = Cable(base, self._folder / "base"), Cable(lidar, self._folder / "lidar")
        plugged = profile.model_copy(deep=True)
        plugged.base.port, plugged.lidar.port, plugged.camera = str(self.base.link), str(self.lidar.link), None
        self.profile_file = self._folder / "emulated.yaml"
        save_profile(plugged, self.profile_file)

    def run(self, closing: threading.Event) -> dict[str, Any]:
        """Returns the simulator's facts."""
        due_s = time.monotonic()
        try:
            while not closing.wait(max(due_s - time.monotonic(), 0)):
                due_s = max(due_s + STEP_S, time.monotonic() - 3 * STEP_S)
                self._step()
        finally:
            self.base.unplug()
            self.lidar.unplug()
        return self._body.close(self._folder)

    def _step(self) -> None:
        wheels, config, before = self.wheels, self._profile.base, self.wheels.percept
        self.base.step(before.time_s)
        self.lidar.step(before.time_s)
        # The simulator has wheels of its own, so speeds and travel cross over as motion of the body.
        gain = config.wheel_scale * (-1 if config.reverse_wheels else 1)
        half_track_m = config.track_m / 2 * (-1 if config.swap_wheels else 1)
        speed_m_s, spin_m_s = (wheels.right_m_s + wheels.left_m_s) / 2, (wheels.right_m_s - wheels.left_m_s) / 2
        self._body.act(Command(gain * speed_m_s, gain * spin_m_s / half_track_m, wheels.power, math.inf))
        wheels.percept, wheels.from_dock = self._body.sense(), self._body.from_dock
        forward_m, _, turn_rad = before.odometry.to(wheels.percept.odometry)
        wheels.left_m += (forward_m - turn_rad * half_track_m) / gain
        wheels.right_m += (forward_m + turn_rad * half_track_m) / gain

    def _look(self, degrees: Array) -> Array:
        scan = self.wheels.percept.scan
        assert scan
        bearings = self._mount.bearings(-np.radians(degrees))
        beams = np.rint((bearings - scan.angles_rad[0]) / math.tau * len(scan.ranges_m)).astype(int)
        ranges_m = np.nan_to_num(scan.ranges_m[beams % len(scan.ranges_m)], posinf=0)
        return np.where(self._mount.is_blind(bearings), 0.06, ranges_m)

    def _base(self) -> Device:
        config = self._profile.base
        if config.driver == "create2":
            return roomba.Roomba(self.wheels, sleeps=False)  # a pty can't carry the pulse that keeps it awake
        if config.driver == "arduino":
            return boards.Arduino(self.wheels, config.counts_per_m)
        if config.driver.startswith("waveshare"):
            return boards.Waveshare(self.wheels, config.driver.endswith("ros"), config.full_speed_m_s)
        raise InputError(f"There is no emulator for a base of the kind {config.driver}.")

    def _lidar(self) -> Device:
        driver = self._profile.lidar.driver
        if driver.startswith("rplidar"):
            return lidars.Rplidar(self._look, driver)
        if driver in ("ld06", "ld19"):
            return lidars.Ld19(self._look)
        raise InputError(f"There is no emulator for a LiDAR of the kind {driver}.")
