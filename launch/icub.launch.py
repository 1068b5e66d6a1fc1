"""An iCub's cameras and the classifier of tools and actions: `model:=FILE`. `--show-args` lists the rest."""

from launch import LaunchDescription

from saga_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("icub")
