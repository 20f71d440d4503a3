<?xml version="1.0"?>
<!-- A round base with a boom that slides out, a hand that drops from it, and two fingers. x is forward, y is left. -->
<robot name="arm">
  <material name="shell"><color rgba="0.95 0.6 0.15 1"/></material>
  <material name="metal"><color rgba="0.25 0.27 0.3 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.04 0 0.03"/><mass value="4"/>
      <inertia ixx="0.04" iyy="0.04" izz="0.04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.047"/><geometry><cylinder radius="0.17" length="0.066"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.1 0 0.175"/><geometry><box size="0.04 0.04 0.19"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0.047"/><geometry><cylinder radius="0.17" length="0.066"/></geometry></collision>
    <!-- Casters -->
    <collision><origin xyz="-0.12 0 0.015"/><geometry><sphere radius="0.015"/></geometry></collision>
    <collision><origin xyz="0.12 0 0.016"/><geometry><sphere radius="0.015"/></geometry></collision>
  </link>
  <link name="left_wheel">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.2"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.035" length="0.02"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.035"/></geometry></collision>
  </link>
  <joint name="left_axle" type="continuous">
    <parent link="base_link"/><child link="left_wheel"/><origin xyz="0 0.115 0.035"/><axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.2"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.035" length="0.02"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.035"/></geometry></collision>
  </link>
  <joint name="right_axle" type="continuous">
    <parent link="base_link"/><child link="right_wheel"/><origin xyz="0 -0.115 0.035"/><axis xyz="0 1 0"/>
  </joint>

  <link name="laser"/>
  <joint name="laser_mount" type="fixed">
    <parent link="base_link"/><child link="laser"/><origin xyz="0 0 0.09"/>
  </joint>
  <link name="camera"/>
  <joint name="camera_mount" type="fixed">
    <parent link="base_link"/><child link="camera"/><origin xyz="0.172 0 0.075" rpy="0 0.26 0"/>
  </joint>

  <link name="boom">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.1"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.07 0 0"/><geometry><box size="0.24 0.03 0.02"/></geometry><material name="metal"/></visual>
  </link>
  <joint name="reach" type="prismatic">
    <parent link="base_link"/><child link="boom"/><origin xyz="0.03 0 0.26"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="0.26" effort="20" velocity="0.3"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.1"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.03 0.17 0.01"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0 0.1"/><geometry><box size="0.015 0.015 0.2"/></geometry><material name="metal"/></visual>
  </link>
  <joint name="drop" type="prismatic">
    <parent link="boom"/><child link="hand"/><origin xyz="0 0 -0.07"/>
    <axis xyz="0 0 -1"/><limit lower="0" upper="0.13" effort="20" velocity="0.3"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.05"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.09 0.01 0.05"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><box size="0.09 0.01 0.05"/></geometry></collision>
  </link>
  <joint name="left_grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0.08 -0.03"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.074" effort="20" velocity="0.3"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.05"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.09 0.01 0.05"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><box size="0.09 0.01 0.05"/></geometry></collision>
  </link>
  <joint name="right_grip" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 -0.08 -0.03"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.074" effort="20" velocity="0.3"/>
  </joint>
</robot>
