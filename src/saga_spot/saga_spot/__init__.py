"""Spot's kinematics and its driver."""
