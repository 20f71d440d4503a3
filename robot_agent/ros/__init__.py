"""ROS 2 nodes, each a thin wrapper around the core. Start one with `python -m robot_agent.ros NODE`."""
