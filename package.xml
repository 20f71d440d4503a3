<?xml version="1.0"?>
<package format="3">
  <name>robot_agent</name>
  <version>0.1.0</version>
  <description>An open agent for home robots: plain-language goals, SLAM, skills and a safety filter</description>
  <maintainer email="maintainers@robot-agent.invalid">robot_agent maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- For `robot-agent setup`, which installs the rest from PyPI and may have to compile PyBullet. -->
  <exec_depend>build-essential</exec_depend>
  <exec_depend>python3</exec_depend>
  <exec_depend>python3-venv</exec_depend>

  <export><build_type>ament_python</build_type></export>
</package>
