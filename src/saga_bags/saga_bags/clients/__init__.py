"""Short-lived ROS clients."""
