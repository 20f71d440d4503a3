geometry_msgs/Pose center
