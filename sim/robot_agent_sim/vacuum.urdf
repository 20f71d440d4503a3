<?xml version="1.0"?>
<!-- base_link is on the floor, between the wheels. The weight rests on the wheels and the rear
     caster, so the robot stays level when its nose is over a drop. -->
<robot name="vacuum">
  <material name="shell"><color rgba="0.92 0.92 0.94 1"/></material>
  <material name="trim"><color rgba="0.15 0.16 0.2 1"/></material>
  <link name="base_link">
    <inertial>
      <origin xyz="-0.03 0 0.03"/>
      <mass value="3.2"/>
      <inertia ixx="0.025" iyy="0.025" izz="0.045" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.047"/>
      <geometry><cylinder radius="0.17" length="0.066"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.035" length="0.02"/></geometry>
      <material name="trim"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.047"/>
      <geometry><cylinder radius="0.17" length="0.066"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.10 0 0.015"/>
      <geometry><sphere radius="0.015"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.10 0 0.017"/>
      <geometry><sphere radius="0.015"/></geometry>
    </collision>
  </link>
  <link name="left_wheel">
    <inertial>
      <mass value="0.2"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.035" length="0.02"/></geometry>
      <material name="trim"/>
    </visual>
    <collision><geometry><sphere radius="0.035"/></geometry></collision>
  </link>
  <joint name="left_axle" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.115 0.035"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <mass value="0.2"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.035" length="0.02"/></geometry>
      <material name="trim"/>
    </visual>
    <collision><geometry><sphere radius="0.035"/></geometry></collision>
  </link>
  <joint name="right_axle" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.115 0.035"/>
    <axis xyz="0 1 0"/>
  </joint>
</robot>
