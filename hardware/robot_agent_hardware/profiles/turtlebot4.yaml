# A TurtleBot 4, or a Create 3 with a LiDAR, through its own topics and dock actions. The LiDAR's mount comes from tf.
version: 1
geometry: {radius_m: 0.171, height_m: 0.35, swath_m: 0.3}
limits: {speed_m_s: 0.25, turn_rad_s: 1.5, braking_m_s2: 0.9, runtime_min: 150, charge_min: 150}
base: {driver: ros, interface: create3}
lidar: {driver: ros}
