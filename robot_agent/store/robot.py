"""The robot that used the state folder last, so that a rehearsal is about that one."""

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
