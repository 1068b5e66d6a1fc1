"""A bag through the live nodes, unable to command a robot: `bag:=PATH instruction:=TEXT`."""

from launch import LaunchDescription

from saga_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("replay")
