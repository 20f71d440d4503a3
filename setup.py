from setuptools import setup

setup(
    python_requires=">=3.10",  # colcon cannot read requires-python from pyproject.toml
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/robot_agent"]),
        ("share/robot_agent", ["package.xml"]),
        ("share/robot_agent/launch", ["launch/vacuum.launch.py", "launch/vacuum.rviz"]),
    ],
)
