"""A simulated robot with a gripper and no vacuum. docs/arm.md builds it step by step."""

from dataclasses import replace
from pathlib import Path

from robot_agent.body import Body, BodyOptions
from robot_agent.plugins import plugin

PROFILE = Path(__file__).with_name("arm.yaml")


def open_body(options: BodyOptions) -> Body:
    """So that `--robot arm` stands for the profile's path."""
    return plugin("bodies", "sim")(replace(options, robot=str(PROFILE)))
