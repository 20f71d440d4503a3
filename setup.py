from setuptools import find_packages, setup

ELSEWHERE = {f"robot_agent_{name}": f"{name}/robot_agent_{name}" for name in ("drivers", "hardware", "sim", "skills")}
FOLDERS = {"robot_agent": "robot_agent", **ELSEWHERE}

setup(
    packages=[*FOLDERS, *(f"{name}.{part}" for name, folder in FOLDERS.items() for part in find_packages(folder))],
    package_dir=ELSEWHERE,  # colcon refuses a name that maps to itself
    python_requires=">=3.10",  # colcon can't read this from setup.cfg
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/robot_agent"]),
        ("share/robot_agent", ["package.xml"]),
        ("share/robot_agent/launch", ["launch/vacuum.launch.py", "launch/vacuum.rviz", "launch/params.yaml"]),
    ],
)
