version: 1
geometry: {radius_m: 0.17, height_m: 0.28}
limits: {speed_m_s: 0.3, turn_rad_s: 1.5, braking_m_s2: 1.2}
base: {vacuum: false}
urdf: {file: arm.urdf, left_wheel: left_axle, right_wheel: right_axle, lidar: laser, camera: camera}
parts:
  gripper: {grip_newtons: 5}
