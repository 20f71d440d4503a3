# Copy this, and launch with params_file:=COPY. An argument on the command line wins over the file.
# `ros2 launch robot_agent vacuum.launch.py --show-args` describes every parameter.
/**:
  ros__parameters:
    robot: sim
    localisation: auto
    stamped: auto
    camera: true
    console: "false"
