"""A robot made of serial devices."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from robot_agent_drivers.cameras import Camera
from robot_agent_drivers.lidar import Lidar

from robot_agent.body import TICK_S, Body, BodyOptions, Briefing, Command, Percept
from robot_agent.errors import InputError
from robot_agent.parts import Parts
from robot_agent.plugins import plugin
from robot_agent_hardware.link import BaseLink
from robot_agent_hardware.profile import ROS, SIM, CameraConfig, Profile, load_profile


def open_camera(config: CameraConfig) -> Camera:
    return Camera(config.driver, config.device, config.width, config.height, config.upside_down)


class SerialBody:
    """A base, a LiDAR and perhaps a camera, as one `Body`."""

    lockstep = False

    def __init__(self, profile: Profile, camera: bool) -> None:
        if ROS in (profile.base.driver, profile.lidar.driver):
            raise InputError("This robot's devices are ROS topics. Use `ros2 launch robot_agent vacuum.launch.py`.")
        self.profile, self.briefing = profile.for_agent(), Briefing()
        self.profile = self.profile if camera else replace(self.profile, camera=None)
        self._mount = profile.mount()
        self._due_s = 0.0
        with ExitStack() as stack:
            self._lidar = stack.enter_context(
                closing(Lidar(profile.lidar.driver, profile.lidar.port, profile.lidar.baud))
            )
            self._camera = (
                stack.enter_context(closing(open_camera(profile.camera))) if camera and profile.camera else None
            )
            self._base = stack.enter_context(closing(BaseLink(profile.base)))
            self._parts = stack.enter_context(closing(Parts(profile.part_settings)))
            self._base.first_reading()
            self._lidar.first_beams()
            self._devices = stack.pop_all()

    def sense(self) -> Percept:
        beams, percept = self._lidar.beams(), self._base.read()
        scan = beams and self._mount.scan(
            self._base.odometry.place(beams, self._mount), percept.odometry, float(beams.times_s[-1])
        )
        frame = self._camera.take() if self._camera else None
        return replace(percept, scan=scan, frame=frame, readings=self._parts.sense())

    def act(self, command: Command) -> None:
        self._base.send(command)
        self._parts.act(command, time.monotonic())
        self._due_s = max(self._due_s + TICK_S, time.monotonic() + TICK_S / 4)
        time.sleep(max(self._due_s - time.monotonic(), 0))

    def close(self, out: Path | None) -> dict[str, Any]:
        self._devices.close()
        return {}


def open_body(options: BodyOptions) -> Body:
    staged = options.realism != "ideal" or options.start or options.dock_at
    profile, simulated = load_profile(options.robot), options.world or options.gui or options.video or staged
    if profile.urdf and (simulated or SIM in (profile.base.driver, profile.lidar.driver)):
        return plugin("bodies", SIM)(options)
    if simulated:
        raise InputError(
            "--world, --gui, --video, --realism, --start and --dock-at are for the simulator. "
            "To simulate this profile, give it a `urdf`, or use `robot-agent emulate`."
        )
    return SerialBody(profile, options.camera)
