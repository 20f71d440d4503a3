"""Pose-graph LiDAR SLAM."""
