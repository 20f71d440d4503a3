"""The gripper as a part: three actuators and two sensors, on the joints of arm.urdf."""

from collections.abc import Mapping
from typing import Any

import pybullet

from robot_agent.body import Actuator, PartOptions
from robot_agent.client import InputError

REACH_M, DROP_M, CLOSED_M = 0.26, 0.13, 0.074
SPEED_M_S, ARM_NEWTONS = 0.15, 20.0
FINGERS = ("left_grip", "right_grip")


class Gripper:
    """`reach` and `drop` are in metres, and `grip` runs from 0, open, to 1."""

    actuators = (
        Actuator("reach", 0, REACH_M, reach_m=0.17, stowed=0),
        Actuator("drop", 0, DROP_M, reach_m=0.17, stowed=0),
        Actuator("grip"),
    )
    sensors = ("arm", "holding")

    def __init__(self, options: PartOptions) -> None:
        if options.client is None:
            raise InputError("This gripper exists only in the simulator.")
        self._id, self._robot = options.client, options.robot
        self._newtons, self._grip = float(options.settings.get("grip_newtons", 5)), 0.0
        count = self._call("getNumJoints")
        self._joints = {self._call("getJointInfo", k)[1].decode(): k for k in range(count)}
        for finger in FINGERS:  # the simulator makes every link but the wheels slippery
            self._call("changeDynamics", self._joints[finger], lateralFriction=2.0, spinningFriction=0.01)
        self._resting_at: dict[str, float] = {}

    def sense(self) -> Mapping[str, Any]:
        pressed = [self._call("getContactPoints", linkIndexA=self._joints[finger]) for finger in FINGERS]
        grip = sum(map(self._position, FINGERS)) / 2 / CLOSED_M
        arm = {"reach": self._position("reach"), "drop": self._position("drop"), "grip": grip}
        return {"arm": arm, "holding": self._grip > 0.5 and all(pressed)}

    def act(self, values: Mapping[str, float]) -> None:
        """At rest the arm stays where it is, and the fingers don't let go."""
        if self._position("drop") > 0.02:  # or the hand would be pulled into the shell
            values = {name: value for name, value in values.items() if name != "reach"}
        for joint in ("reach", "drop"):
            if joint in values:
                self._resting_at.pop(joint, None)
                self._drive(joint, values[joint], ARM_NEWTONS)
            else:
                self._drive(joint, self._resting_at.setdefault(joint, self._position(joint)), ARM_NEWTONS)
        self._grip = values.get("grip", self._grip)
        for finger in FINGERS:
            if "grip" in values or (self._grip > 0.5 and self.sense()["holding"]):
                self._resting_at.pop(finger, None)
                self._drive(finger, self._grip * CLOSED_M, self._newtons)
            else:
                self._drive(finger, self._resting_at.setdefault(finger, self._position(finger)), self._newtons)

    def close(self) -> None:
        """PyBullet's client belongs to the simulator."""

    def _drive(self, joint: str, metres: float, newtons: float) -> None:
        how = {"targetPosition": metres, "force": newtons, "maxVelocity": SPEED_M_S}
        self._call("setJointMotorControl2", self._joints[joint], pybullet.POSITION_CONTROL, **how)

    def _position(self, joint: str) -> float:
        return self._call("getJointState", self._joints[joint])[0]

    def _call(self, name: str, *arguments: object, **options: object) -> Any:
        return getattr(pybullet, name)(self._robot, *arguments, **options, physicsClientId=self._id)
