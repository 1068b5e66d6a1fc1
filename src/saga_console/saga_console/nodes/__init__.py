"""The console node, and its parts that speak ROS."""
