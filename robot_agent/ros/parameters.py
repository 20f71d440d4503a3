"""Every node's parameters, with their defaults. The launch file reads this too, so it imports nothing."""

PARAMETERS: dict[str, tuple[object, str]] = {
    "robot": ("sim", "a robot profile, by name or file"),
    "goal": ("", "a goal to start on at once"),
    "state": ("", "the folder for maps and skills"),
    "out": ("", "a folder for each job's report and picture"),
    "floor": ("", "the stored floor that the robot is on, or new; by default it finds out"),
    "keep_out": ("", "a map_server mask whose black cells are never touched"),
    "localisation": ("auto", "own, or external to take /map and map to odom; auto is external if /map has a publisher"),
    "frame_prefix": ("", "put before the names of our frames, such as robot1/"),
    "map_frame": ("", "by default map, with the prefix"),
    "stamped": ("auto", "whether cmd_vel is a TwistStamped; auto follows its subscriber"),
    "camera": (True, "use the camera, if the robot has one"),
    "detector": ("", "your own ONNX detector"),
    "console": ("false", "also serve the console: true, a port, or host:port"),
    "mqtt": ("", "with the console, Home Assistant's broker"),
    "llm_url": ("", "an OpenAI-compatible endpoint"),
    "model": ("", "the model at that endpoint"),
    "world": ("", "for the simulator: a built-in world, a world file or a map_server file"),
    "realism": ("ideal", "how flawed the simulated robot is: ideal, typical or harsh"),
    "seed": (0, "of the simulator"),
    "speed": (1.0, "of the simulator, against real time"),
}
