# A Create 2 or a Roomba 500 to 800, with an LD19 on top at its centre. Set `vacuum: false` if it has no brushes.
version: 1
geometry: {radius_m: 0.174, height_m: 0.14, swath_m: 0.28}
limits: {speed_m_s: 0.28, turn_rad_s: 1.6, braking_m_s2: 1.0, runtime_min: 90}
base: {driver: create2, port: /dev/robot-base, track_m: 0.235}
lidar: {driver: ld19, port: /dev/robot-lidar}
