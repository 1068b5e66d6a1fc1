"""Spot with SAGA and the FSD reasoner: `sim:=true`, or `hostname:=ADDRESS`. `--show-args` lists the rest."""

from launch import LaunchDescription

from saga_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("fsd")
