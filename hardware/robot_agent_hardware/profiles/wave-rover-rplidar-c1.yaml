# A Waveshare WAVE ROVER with the General Driver board, on a Jetson. It has no encoders, so calibrate it.
version: 1
geometry: {radius_m: 0.13, height_m: 0.15}
limits: {speed_m_s: 0.2, turn_rad_s: 1.2}
base: {driver: waveshare-general, port: /dev/ttyTHS1, track_m: 0.125, full_speed_m_s: 1.25}
lidar: {driver: rplidar-c1, port: /dev/robot-lidar}
camera: {driver: jetson, x_m: 0.09}
