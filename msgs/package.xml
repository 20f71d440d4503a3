<?xml version="1.0"?>
<package format="3">
  <name>robot_agent_msgs</name>
  <version>0.1.0</version>
  <description>The action by which robot_agent takes a sentence. It is optional</description>
  <maintainer email="maintainers@robot-agent.invalid">robot_agent maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export><build_type>ament_cmake</build_type></export>
</package>
