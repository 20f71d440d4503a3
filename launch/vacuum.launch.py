"""Starts the agent, its safety filter and a robot: by default the simulator."""

import subprocess
from pathlib import Path
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from robot_agent.environment import find_python
from robot_agent.ros.parameters import PARAMETERS

ARGUMENTS = {
    "params_file": ("", "a file like launch/params.yaml; the arguments here win over it"),
    "namespace": ("", "for all topics; without a frame_prefix, for tf too"),
    "cmd_vel": ("cmd_vel", "where commands go, such as an input of your mux"),
    "rviz": ("false", "also start RViz"),
    "use_sim_time": ("auto", "auto is true only with our own simulator"),
}


def _parameters(given: dict[str, str]) -> dict[str, Any]:
    """Those of the command line, over those of the file."""
    content = yaml.safe_load(Path(given["params_file"]).read_bytes()) if given["params_file"] else {}
    values = dict(content["/**"]["ros__parameters"]) if content else {}
    for name, (default, _) in PARAMETERS.items():
        if text := given[name]:
            values[name] = text if isinstance(default, str) and name != "stamped" else yaml.safe_load(text)
    return values


def nodes(context: LaunchContext) -> list[Node]:
    given, python = context.launch_configurations, find_python()
    values = _parameters(given)
    command = [python, "-m", "robot_agent.ros.preflight", values.get("robot", "sim")]
    if (check := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise RuntimeError(check.stderr.strip())
    names, clock = check.stdout.split(), given["use_sim_time"].lower()
    sim_time = "sim" in names if clock == "auto" else clock == "true"
    # Text stays text: without the type, a goal such as "yes" or "1: kitchen" would be read as YAML.
    typed = {name: ParameterValue(v, value_type=str) if isinstance(v, str) else v for name, v in values.items()}
    tf = [] if values.get("frame_prefix") else [("/tf", "tf"), ("/tf_static", "tf_static")]
    actions = [
        Node(
            executable=python,
            arguments=["-m", "robot_agent.ros", name],
            exec_name=name,
            namespace=given["namespace"] or None,
            parameters=[typed | {"use_sim_time": sim_time and name != "sim"}],
            remappings=tf + [("cmd_vel", given["cmd_vel"])] * (name in ("safety", "agent")),
            output="screen",
            on_exit=Shutdown(),
        )
        for name in names
    ]
    if given["rviz"].lower() == "true":
        view = ["-d", str(Path(__file__).with_name("vacuum.rviz"))]
        where = {"namespace": given["namespace"] or None, "remappings": tf, "parameters": [{"use_sim_time": sim_time}]}
        actions.append(Node(package="rviz2", executable="rviz2", arguments=view, **where))
    return actions


def generate_launch_description() -> LaunchDescription:
    described = {
        name: ("", text + f" (default: {value})" * (value != "")) for name, (value, text) in PARAMETERS.items()
    }
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text)
        for name, (value, text) in (described | ARGUMENTS).items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
