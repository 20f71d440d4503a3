# A Create 2 or a Roomba 500 to 800, with an RPLIDAR A1 on top at its centre and a Pi camera at the front.
version: 1
geometry: {radius_m: 0.174, height_m: 0.16, swath_m: 0.28}
limits: {speed_m_s: 0.25, turn_rad_s: 1.3, braking_m_s2: 1.0, runtime_min: 90}
base: {driver: create2, port: /dev/robot-base, track_m: 0.235}
lidar: {driver: rplidar-a1, port: /dev/robot-lidar}
camera: {driver: picamera2, x_m: 0.15, height_m: 0.11, pitch_deg: 12}
