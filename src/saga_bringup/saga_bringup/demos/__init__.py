"""Demos, one a module. Each has `run(seed, video) -> Outcome`, which is called inside a private ROS domain."""
