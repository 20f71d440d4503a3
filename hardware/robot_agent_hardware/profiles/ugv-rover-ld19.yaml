# A Waveshare UGV Rover with the ROS Driver board, on a Pi 5. It steers by skidding, so calibrate its track.
version: 1
geometry: {radius_m: 0.175, height_m: 0.29}
limits: {speed_m_s: 0.25, turn_rad_s: 1.2}
base: {driver: waveshare-ros, port: /dev/ttyAMA0, track_m: 0.172}
lidar: {driver: ld19, port: /dev/robot-lidar, x_m: 0.04, yaw_deg: 90, blind_deg: [[150, 210]]}
camera: {driver: v4l2, device: /dev/video0, height_m: 0.17}
