"""The robot that used the state folder last, so that a rehearsal is about that one."""

import json

from pydantic import TypeAdapter

from robot_agent.body import CameraMount, RobotProfile
from robot_agent.store.database import Database

_PROFILE = TypeAdapter(RobotProfile)


def load_profile(database: Database) -> RobotProfile:
    stored = database.setting("robot")
    return _PROFILE.validate_json(stored) if stored else RobotProfile(camera=CameraMount.simulated())


def save_profile(database: Database, profile: RobotProfile) -> None:
    database.set_setting("robot", _PROFILE.dump_json(profile, warnings=False).decode())


def simulated_robot(database: Database) -> str:
    """The profile that the simulator was given last, for a twin."""
    return database.setting("simulated_robot") or "sim"


def note_simulated_robot(database: Database, robot: str) -> None:
    database.set_setting("simulated_robot", robot)


def load_calibration(database: Database, profile: RobotProfile) -> dict[str, float]:
    """Empty, unless it was learned on a robot of this build."""
    stored = json.loads(database.setting("calibration") or "{}")
    return stored["values"] if stored.get("format") == 1 and stored["robot"] == _build(profile) else {}


def save_calibration(database: Database, profile: RobotProfile, values: dict[str, float]) -> None:
    database.set_setting("calibration", json.dumps({"format": 1, "robot": _build(profile), "values": values}))


def _build(profile: RobotProfile) -> list[float]:
    return [profile.radius_m, profile.height_m, *profile.lidar_mount]
