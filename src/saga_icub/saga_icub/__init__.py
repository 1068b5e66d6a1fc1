"""YARP image ports as ROS topics."""
