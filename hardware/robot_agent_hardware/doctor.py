"""Reads single devices, and checks a profile against what is plugged in."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, replace
from typing import Any

from robot_agent_drivers import rplidar
from robot_agent_drivers.lidar import Lidar
from robot_agent_drivers.port import DeviceError, open_port

from robot_agent.errors import InputError
from robot_agent.geometry import wrap
from robot_agent.plugins import plugin, plugin_names
from robot_agent.reports import Answer, done
from robot_agent_hardware.bases.config import BaseConfig
from robot_agent_hardware.body import open_camera
from robot_agent_hardware.link import BaseLink
from robot_agent_hardware.profile import ROS, CameraConfig, LidarConfig, Profile
from robot_agent_hardware.view import check_view

OTHER_BAUDS = {"create2": (19_200, 57_600), "arduino": (115_200,), "rplidar": rplidar.BAUDS}


class Reading(Answer, total=False):
    """A LiDAR's turn or a camera's size. A base gives those of its percept's fields that it has."""

    angles: list[float]
    ranges: list[float | None]
    width: int
    height: int


class Checkup(Answer):
    """Each check with its name, whether it was ok, and its finding."""

    checks: list[dict[str, Any]]
    lacks: tuple[str, ...]


def probe(device: str, port: str, baud: int | None = None, config: BaseConfig | None = None) -> Reading:
    """One reading. Nothing moves but a LiDAR's own motor."""
    if device in plugin_names("lidars"):
        with closing(Lidar(device, port, baud)) as lidar:
            beams = lidar.first_beams()
        ranges = [round(r, 4) if math.isfinite(r) else None for r in beams.ranges_m.tolist()]
        angles = [round(wrap(angle), 5) for angle in beams.angles_rad.tolist()]
        returns = [(r, angle) for r, angle in zip(ranges, angles, strict=True) if r]
        nearest = (
            f" The nearest is {min(returns)[0]:.2f} m away, at {math.degrees(min(returns)[1]):.0f}°." if returns else ""
        )
        return {
            "status": "done",
            "angles": angles,
            "ranges": ranges,
            "message": f"{len(returns)} returns in a turn.{nearest}",
        }
    if device in plugin_names("bases"):
        with closing(BaseLink(config or BaseConfig(driver=device, port=port, baud=baud))) as base:
            fields = asdict(replace(base.first_reading(), time_s=0))
        has = plugin("bases", device).has
        shown = {
            "battery gauge": ["battery_percent"],
            "dock": ["docked", "charging"],
            "bumper": ["bump_rad"],
            "cliff sensors": ["cliffs", "fault"],
        }
        reading: Any = {key: fields[key] for part, keys in shown.items() if part in has for key in keys}
        told = ", ".join(
            f"{key} {round(value, 1) if isinstance(value, float) else value}" for key, value in reading.items()
        )
        return reading | done(f"It answers{': ' if told else ''}{told}.")
    if device in plugin_names("cameras"):
        with closing(open_camera(CameraConfig(driver=device, device=port))) as camera:
            frame = camera.first_frame()
        height, width, _ = frame.shape
        message = f"A frame of {width} by {height}, with a mean brightness of {frame.mean():.0f} in 255."
        return {"status": "done", "width": width, "height": height, "message": message}
    known = [name for kind in ("lidars", "bases", "cameras") for name in plugin_names(kind)]
    raise InputError(f"There is no device {device[:60]!r}. The devices are: {', '.join(known)}.")


def doctor(profile: Profile, drive: bool, progress: Callable[[str], None]) -> Checkup:
    checks = []

    def check(part: str, test: Callable[[], str]) -> None:
        progress(f"checking the {part}")
        try:
            checks.append({"name": part, "ok": True, "finding": test()})
        except InputError as error:
            checks.append({"name": part, "ok": False, "finding": str(error)})

    check("base", lambda: _serial_device(profile.base))
    check("LiDAR", lambda: _serial_device(profile.lidar))
    check("view", lambda: check_view(profile))
    if camera := profile.camera:
        check("camera", lambda: probe(camera.driver, camera.device)["message"])
    if drive and all(row["ok"] for row in checks[:3]):
        check("wheels", lambda: _wheels(profile, progress))
    healthy = all(row["ok"] for row in checks)
    message = "" if drive or not healthy else "To check the wheels too, put the robot on open floor and add --drive."
    return {
        "status": "done" if healthy else "failed",
        "checks": checks,
        "lacks": profile.for_agent().lacks,
        "message": message,
    }


def _serial_device(config: BaseConfig | LidarConfig) -> str:
    if config.driver == ROS:
        return "Comes from ROS topics, so it is not checked here."
    open_port(config.port, config.baud or 115_200).close()
    try:
        return probe(config.driver, config.port, config.baud, config if isinstance(config, BaseConfig) else None)[
            "message"
        ]
    except DeviceError as error:
        if "firmware" in str(error) or "reports fault" in str(error):
            raise
        for driver, baud, fix in _other_settings(config):
            with suppress(DeviceError):
                probe(driver, config.port, baud)
                raise InputError(f"{error} {fix}") from None
        raise DeviceError(f"{error} Check its power, its cable and the port.") from None


def _other_settings(config: BaseConfig | LidarConfig) -> Iterator[tuple[str, int | None, str]]:
    usual = plugin("bases" if isinstance(config, BaseConfig) else "lidars", config.driver).baud
    for baud in dict.fromkeys((usual, *OTHER_BAUDS.get(config.driver.partition("-")[0], ()))):
        if baud != (config.baud or usual):
            yield config.driver, baud, f"It does at {baud} baud: set `baud: {baud}`."
    # This one is found by listening alone. Another device's commands could set a base moving.
    if config.driver not in ("ld19", "ld06"):
        yield "ld19", None, "An LD19 or LD06 LiDAR is on that port. Are the ports swapped?"


def _wheels(profile: Profile, progress: Callable[[str], None]) -> str:
    from robot_agent_hardware.calibrate import measure

    found = measure(profile, progress)
    yaw_off_rad = abs(wrap(math.radians(found.lidar_yaw_deg - profile.lidar.yaw_deg)))
    shares = found.wheel_scale / profile.base.wheel_scale, found.track_m / profile.base.track_m
    off_m = math.dist((found.lidar_x_m, found.lidar_y_m), (profile.lidar.x_m, profile.lidar.y_m))
    if yaw_off_rad > 0.06 or off_m > 0.03 or max(abs(share - 1) for share in shares) > 0.08:
        raise InputError(f"The drive shows {found}. Run `robot-agent calibrate`.")
    return "They agree with the LiDAR."
