# A TurtleBot 3 Burger, through its own /scan, /odom and /cmd_vel. The LiDAR's mount comes from tf.
version: 1
geometry: {radius_m: 0.11, height_m: 0.19, swath_m: 0.2}
limits: {speed_m_s: 0.2, turn_rad_s: 1.2}
base: {driver: ros}
lidar: {driver: ros}
