"""What an emulated base shares with the simulated world."""

from dataclasses import dataclass, field

from robot_agent.body import Percept, Pose, Power


@dataclass
class Wheels:
    """The base sets the speeds and the power. The rig sets the rest."""

    left_m_s: float = 0.0
    right_m_s: float = 0.0
    power: Power = "off"
    left_m: float = 0.0
    right_m: float = 0.0
    percept: Percept = field(default_factory=lambda: Percept(0, Pose(), 0, 0, None, 100, cliffs=(False,) * 4))
    from_dock: Pose = field(default_factory=lambda: Pose(-9))

    def stop(self) -> None:
        self.left_m_s = self.right_m_s = 0.0
