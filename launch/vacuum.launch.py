"""Starts the agent, its safety filter and a robot: by default the simulator."""

import subprocess
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from robot_agent.environment import find_python

ARGUMENTS = {
    "robot": ("sim", "a robot profile, by name or file"),
    "world": ("", "for the simulator: a built-in world, a world file or a map_server file"),
    "realism": ("ideal", "how flawed the simulated robot is: ideal, typical or harsh"),
    "goal": ("", "a goal to start on at once"),
    "rviz": ("false", "also start RViz"),
    "console": ("false", "also serve the console: true, a port, or host:port"),
    "mqtt": ("", "with the console, Home Assistant's broker"),
    "camera": ("true", "use the camera, if the robot has one"),
    "detector": ("", "your own YOLO-format ONNX detector"),
    "speed": ("1.0", "of the simulator, against real time"),
    "stamped": ("auto", "whether /cmd_vel is a TwistStamped; auto follows the base"),
    "use_sim_time": ("auto", "auto is true only with our own simulator"),
    "keep_out": ("", "a map_server mask whose black cells are never touched"),
    "floor": ("", "the stored floor that the robot is on, or new; by default it finds out"),
    "state": ("", "the folder for maps and skills"),
    "out": ("", "a folder for each job's report and picture"),
    "llm_url": ("", "an OpenAI-compatible endpoint"),
    "model": ("", "the model at that endpoint"),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    python = find_python()
    check = subprocess.run([python, "-m", "robot_agent.ros.preflight", given["robot"]], capture_output=True, text=True)
    if check.returncode:
        raise RuntimeError(check.stderr.strip())
    names = check.stdout.split()
    switches = {name: given.pop(name).lower() for name in ("rviz", "camera", "stamped", "use_sim_time")}
    sim_time = "sim" in names if switches["use_sim_time"] == "auto" else switches["use_sim_time"] == "true"
    # Text stays text: without the type, a goal such as "yes" or "1: kitchen" would be read as YAML.
    parameters: dict[str, object] = {name: ParameterValue(text, value_type=str) for name, text in given.items() if text}
    parameters |= {"speed": float(given["speed"]), "camera": switches["camera"] == "true"}
    if switches["stamped"] != "auto":
        parameters["stamped"] = switches["stamped"] == "true"
    actions = [
        Node(
            executable=python,
            arguments=["-m", "robot_agent.ros", name],
            exec_name=name,
            parameters=[parameters | {"use_sim_time": sim_time and name != "sim"}],
            output="screen",
            on_exit=Shutdown(),
        )
        for name in names
    ]
    if switches["rviz"] == "true":
        view = ["-d", str(Path(__file__).with_name("vacuum.rviz"))]
        actions.append(
            Node(package="rviz2", executable="rviz2", arguments=view, parameters=[{"use_sim_time": sim_time}])
        )
    return actions


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
