# A home-built base on ros_arduino_bridge. counts_per_m is counts a wheel turn over the wheel's circumference.
version: 1
geometry: {radius_m: 0.17, height_m: 0.2}
limits: {speed_m_s: 0.2, turn_rad_s: 1.2}
base: {driver: arduino, port: /dev/robot-base, track_m: 0.297, counts_per_m: 16570}
lidar: {driver: rplidar-a1, port: /dev/robot-lidar, yaw_deg: 180}
