"""A robot profile: its devices, geometry and limits. docs/robots.md has the format."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, model_validator

from robot_agent.body import USUAL_PARTS, CameraMount, Pose, RobotProfile
from robot_agent.errors import InputError
from robot_agent.files import read_mapping, validate
from robot_agent.parts import with_parts
from robot_agent.perception.scan import BODY_SHARE
from robot_agent.perception.sync import Mount
from robot_agent.plugins import plugin
from robot_agent.safety.records import SELF_DOCKING
from robot_agent_hardware.bases.config import BaseConfig, Baud, Section

READY = Path(__file__).parent / "profiles"
ROS = "ros"  # in place of a driver: someone else's node provides the device
SIM = "sim"  # in place of a driver: the robot exists only as its URDF
_Offset = Annotated[float, Field(ge=-0.5, le=0.5)]
_Degrees = Annotated[float, Field(ge=-360, le=360)]


class Geometry(Section):
    """The body's size."""

    radius_m: float = Field(ge=0.05, le=0.5)
    height_m: float = Field(0.15, ge=0.03, le=2)
    swath_m: float = Field(0.25, ge=0.1, le=1)


class Limits(Section):
    """How fast it goes, and for how long."""

    speed_m_s: float = Field(0.25, ge=0.05, le=0.5)
    turn_rad_s: float = Field(1.5, ge=0.3, le=3)
    braking_m_s2: float = Field(0.8, ge=0.5, le=5)
    runtime_min: float = Field(90, ge=5)
    charge_min: float = Field(180, ge=5)


class LidarConfig(Section):
    """The LiDAR, and where it sits."""

    driver: str
    port: str = ""
    baud: Baud | None = None
    x_m: _Offset = 0
    y_m: _Offset = 0
    yaw_deg: _Degrees = 0
    upside_down: bool = False
    blind_deg: list[tuple[_Degrees, _Degrees]] = Field([], max_length=12)


class CameraConfig(Section):
    """The camera, and where it sits."""

    driver: str
    device: str = "0"
    width: int = Field(320, ge=64, le=1920, multiple_of=4)
    height: int = Field(240, ge=48, le=1080)
    x_m: _Offset = 0.1
    height_m: float = Field(0.1, gt=0.01, le=2)
    pitch_deg: float = Field(10, ge=-30, le=80)  # downwards
    fov_deg: float = Field(62, ge=20, le=150)  # from side to side
    upside_down: bool = False

    def mount(self) -> CameraMount:
        return CameraMount(self.x_m, self.height_m, math.radians(self.pitch_deg), math.radians(self.fov_deg))


class UrdfConfig(Section):
    """The robot in the simulator. Its sensors sit where these links are."""

    file: str  # relative to the profile
    left_wheel: str  # joints
    right_wheel: str
    lidar: str  # links
    camera: str | None = None
    camera_fov_deg: float = Field(100, ge=20, le=150)


class Profile(Section):
    """A robot, as its YAML file describes it."""

    version: Literal[1]
    geometry: Geometry
    limits: Limits = Field(default_factory=Limits)
    base: BaseConfig
    lidar: LidarConfig
    camera: CameraConfig | None = None
    urdf: UrdfConfig | None = None
    parts: dict[str, dict[str, Any] | None] = Field({}, max_length=20)  # with their settings

    @model_validator(mode="before")
    @classmethod
    def _a_urdf_needs_no_devices(cls, content: Any) -> Any:
        if not (isinstance(content, dict) and content.get("urdf")):
            return content
        base = content.get("base") or {}
        return {
            "lidar": {"driver": SIM},
            **content,
            "base": {"driver": SIM, **base} if isinstance(base, dict) else base,
        }

    @property
    def part_settings(self) -> dict[str, dict[str, Any]]:
        return {name: settings or {} for name, settings in self.parts.items()}

    def mount(self) -> Mount:
        lidar = self.lidar
        blind = tuple((math.radians(first), math.radians(last)) for first, last in lidar.blind_deg)
        pose = Pose(lidar.x_m, lidar.y_m, math.radians(lidar.yaw_deg))
        return Mount(pose, lidar.upside_down, blind, BODY_SHARE * self.geometry.radius_m)

    def for_agent(self) -> RobotProfile:
        driver = self.base.driver
        has = set({ROS: ["battery gauge"], SIM: USUAL_PARTS}.get(driver) or plugin("bases", driver).has)
        has |= {"cliff sensors", "bumper", "dock"} if self.base.interface else set()
        has |= {"vacuum"} & self.base.model_fields_set  # it may have one that the base doesn't switch
        has -= {name for name in ("vacuum", "dock") if not getattr(self.base, name)}
        profile = RobotProfile(
            radius_m=self.geometry.radius_m,
            swath_m=min(self.geometry.swath_m, 2 * self.geometry.radius_m),
            height_m=self.geometry.height_m,
            max_speed_m_s=self.limits.speed_m_s,
            max_turn_rad_s=self.limits.turn_rad_s,
            braking_m_s2=self.limits.braking_m_s2,
            runtime_min=self.limits.runtime_min,
            charge_min=self.limits.charge_min,
            camera=self.camera.mount() if self.camera else None,
            lidar_mount=self.mount().position,
            cliff_bearings_rad=RobotProfile.cliff_bearings_rad if "cliff sensors" in has else (),
            lacks=tuple(name for name in USUAL_PARTS if name not in has),
            extras=(SELF_DOCKING,) if self.base.interface else (),
            dry_runs=self.base.vacuum,
        )
        return with_parts(profile, self.part_settings)


def load_profile(name: str) -> Profile:
    """By a ready profile's name, or from a file."""
    ready = {path.stem: path for path in sorted(READY.glob("*.yaml"))}
    path = ready.get(name) or Path(name).expanduser()
    if not path.suffix and not path.is_file():
        raise InputError(f"There is no robot {name[:60]!r}. Name a profile file, or one of: sim, {', '.join(ready)}.")
    profile = validate(Profile, read_mapping(path), path)
    for kind, device in (("bases", profile.base), ("lidars", profile.lidar)):
        if device.driver != ROS and not (device.driver == SIM and profile.urdf):
            plugin(kind, device.driver)
            if not device.port:
                raise InputError(f"Correct {path}: the {device.driver} needs a port, such as /dev/ttyUSB0.")
    if profile.base.interface and profile.base.driver != ROS:
        raise InputError(f"Correct {path}: an interface goes with the ros driver.")
    if profile.urdf:
        profile.urdf.file = str(path.parent.resolve() / Path(profile.urdf.file).expanduser())
    if profile.base.battery_volts[0] >= profile.base.battery_volts[1]:
        raise InputError(f"Correct {path}: battery_volts is the voltage when empty, then when full.")
    return profile


def save_profile(profile: Profile, path: Path) -> None:
    content = profile.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None))
