"""A bag through the classifier of tools and actions: `bag:=PATH model:=FILE`."""

from launch import LaunchDescription

from saga_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("icub_replay")
