"""From devices that are plugged in to a profile."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

from robot_agent_drivers.port import DeviceError, ports_found

from robot_agent.errors import InputError
from robot_agent.owner import Owner
from robot_agent.plugins import plugin
from robot_agent.reports import Answer, SkillReport
from robot_agent_hardware.calibrate import ROOM_M, calibrate
from robot_agent_hardware.identify import Found, identify
from robot_agent_hardware.profile import READY, LidarConfig, Profile, load_profile, save_profile


class SetUp(Answer):
    """Each device has its kind, driver, port and baud."""

    devices: list[dict[str, Any]]
    profile: str
    calibrated: bool


def set_up(ports: Sequence[str], start: Profile | None, out: Path, agreed: bool, owner: Owner) -> SetUp:
    """`start` gives all but the devices. By default that is the ready profile for the base."""
    owner.progress("asking each port what it is")
    base, lidar = _find_devices(ports)
    owner.tell(f"Found {base.driver} on {base.port}, and {lidar.driver} on {lidar.port}.")
    profile = start or _ready_for(base.driver)
    for config, found in ((profile.base, base), (profile.lidar, lidar)):
        config.driver, config.port = found.driver, found.port
        config.baud = None if found.baud == plugin(f"{found.kind}s", found.driver).baud else found.baud
    save_profile(profile, out)
    by_hand = "counts_per_m, " * (base.driver == "arduino") + "radius_m and height_m"
    again = f"robot-agent calibrate --robot {out} --out {out}"
    if calibrated := agreed or (owner.present and _agrees(owner, profile)):
        try:
            message = calibrate(profile, out, owner.progress)["message"]
        except InputError as error:
            raise InputError(f"{error} The devices are in {out}, so go on with: {again}") from None
    else:
        message = f"Wrote {out}, and nothing has moved. Before the first run, let it drive a little: {again}"
    return {
        "status": "done",
        "devices": [base._asdict(), lidar._asdict()],
        "profile": str(out),
        "calibrated": calibrated,
        "message": message if start else f"{message}\nIts {by_hand} are guesses. Measure yours, and add any camera.",
    }


def _find_devices(ports: Sequence[str]) -> tuple[Found, Found]:
    def look(port: str) -> Found | str:
        try:
            return identify(port) or f"Nothing known answers on {port}."
        except DeviceError as error:
            return str(error)
        except OSError as error:
            return f"Can't use {port}: {error}."

    # A port that is named twice would be asked two questions at once, out of their safe order.
    distinct = {Path(port).resolve(): port for port in ports}.values()
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(look, distinct))
    bases, lidars = ([r for r in results if isinstance(r, Found) and r.kind == kind] for kind in ("base", "lidar"))
    for name, found in (("base", bases), ("LiDAR", lidars)):
        if len(found) > 1:
            named = " and ".join(each.port for each in found)
            raise InputError(f"There is a {name} on each of {named}. Name the robot's two ports, each with --port.")
        if not found:
            told = " ".join(r if isinstance(r, str) else f"{r.driver} is on {r.port}." for r in results)
            raise InputError(f"Found no {name}. Check its power and its cable. {told or ports_found()}")
    return bases[0], lidars[0]


def _ready_for(driver: str) -> Profile:
    """Less its sensors, since yours may sit anywhere."""
    profile = next(p for path in sorted(READY.glob("*.yaml")) if (p := load_profile(path.stem)).base.driver == driver)
    return profile.model_copy(update={"lidar": LidarConfig(driver=""), "camera": None})


def _agrees(owner: Owner, profile: Profile) -> bool:
    question = (
        "To calibrate, the robot turns on the spot and drives 0.4 m. It must be on its dock, or on level floor with "
        f"{ROOM_M} m clear all round it, far from stairs. "
    )
    if profile.base.driver == "arduino":
        question += (
            f"It will go too fast if its encoders give far fewer than {profile.base.counts_per_m:g} counts a metre. "
        )
    return owner.review(cast(SkillReport, {"message": f"{question}May it move? Type yes or no."})) is True
