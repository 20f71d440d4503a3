"""What the physics needs to know of a robot's URDF."""

from dataclasses import dataclass
from pathlib import Path

from robot_agent_sim.lidar import HEIGHT_M

RADIUS_M = 0.17  # of our own URDF, which is scaled for other robots


@dataclass(frozen=True)
class Chassis:
    """Lengths are in the robot's frame, whose origin is on the floor between the wheels."""

    urdf: str  # its text
    wheels: tuple[int, int]  # the left joint and the right
    wheel_radius_m: float
    track_m: float
    centre_of_mass_m: tuple[float, float, float]  # of the root link, which is where PyBullet takes the robot to be
    root_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    wheel_signs: tuple[float, float] = (1.0, 1.0)  # -1 if a positive speed drives backwards
    torque_nm: float = 0.6
    shell: tuple[int, ...] = (-1,)  # the links that are the bumper
    lidar_height_m: float = HEIGHT_M
    scale: float = 1.0
    substeps: int = 2  # to a step of the physics. Only our own URDF is known to be steady with one

    @staticmethod
    def vacuum(radius_m: float = RADIUS_M) -> "Chassis":
        scale, text = radius_m / RADIUS_M, Path(__file__).with_name("vacuum.urdf").read_text(encoding="utf-8")
        centre_m = (-0.03 * scale, 0.0, 0.03 * scale)
        return Chassis(text, (0, 1), 0.035 * scale, 0.23 * scale, centre_m, scale=scale, substeps=1)
