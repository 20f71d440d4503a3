"""A URDF of a robot's outline and sensors, for RViz and Foxglove."""

import math
from xml.etree import ElementTree

from robot_agent.body import RobotProfile
from robot_agent.geometry import Pose
from robot_agent.perception.sync import Mount

Joint = tuple[str, str, Pose, float, tuple[float, float]]  # parent, child, pose, height, and roll and pitch


def sensor_joints(profile: RobotProfile, mount: Mount) -> list[Joint]:
    joints: list[Joint] = [("base_link", "laser", mount.pose, profile.height_m, (math.pi * mount.upside_down, 0))]
    if camera := profile.camera:
        joints.append(("base_link", "camera_link", Pose(camera.x_m), camera.height_m, (0, camera.pitch_rad)))
        joints.append(("camera_link", "camera_optical_frame", Pose(yaw=-math.pi / 2), 0, (-math.pi / 2, 0)))
    return joints


def urdf(profile: RobotProfile, mount: Mount) -> str:
    add, robot = ElementTree.SubElement, ElementTree.Element("robot", name="robot_agent")
    body = add(add(robot, "link", name="base_link"), "visual")
    add(body, "origin", xyz=f"0 0 {profile.height_m / 2}")
    add(add(body, "geometry"), "cylinder", radius=str(profile.radius_m), length=str(profile.height_m))
    add(add(body, "material", name="grey"), "color", rgba="0.3 0.3 0.35 1")
    for parent, child, (x, y, yaw), z, (roll, pitch) in sensor_joints(profile, mount):
        add(robot, "link", name=child)
        joint = add(robot, "joint", name=f"{child}_joint", type="fixed")
        add(joint, "parent", link=parent)
        add(joint, "child", link=child)
        add(joint, "origin", xyz=f"{x} {y} {z}", rpy=f"{roll} {pitch} {yaw}")
    return ElementTree.tostring(robot, "unicode")
