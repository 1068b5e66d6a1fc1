"""`saga doctor`: what is wrong with this installation, a robot or its topics. It only ever reads."""

import argparse
import os
import platform
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from saga_core.commands import Outcome, positive_int
from saga_core.errors import SagaError
from saga_ros.topics import CAMERAS
from saga_spot.doctor.findings import Finding, Level
from saga_spot.login import Login


def add_arguments(parser: argparse.ArgumentParser) -> None:
    robot = parser.add_mutually_exclusive_group()
    robot.add_argument("--hostname", help="also log in to this robot, with BOSDYN_CLIENT_USERNAME and _PASSWORD")
    robot.add_argument("--simulator", type=Path, metavar="FOLDER", help="also log in to the simulator that runs there")
    parser.add_argument("--port", type=positive_int, default=443, help="the robot's")
    parser.add_argument("--certificate", type=Path, help="one to trust instead of Boston Dynamics' own")
    parser.add_argument("--namespace", help="the robot's spot_name; by default that of the only robot with topics")
    parser.add_argument("--cameras", nargs="+", choices=(*CAMERAS, "left", "right", "back"), default=CAMERAS)
    parser.add_argument("--fixed-frame", choices=("odom", "vision"), default="odom")
    parser.add_argument("--seconds", type=positive_int, default=4, help="how long to listen to the topics")
    parser.add_argument("--checkpoint", type=Path, help="the policy to check instead of the shipped one")
    parser.add_argument("--no-models", action="store_true", help="leave out the policy and the encoder")


def run(args: argparse.Namespace) -> Outcome:
    from saga_spot.doctor import robot

    login = Login.from_simulator(args.simulator) if args.simulator else None
    if args.hostname is not None:
        login = Login.from_environment(args.hostname, args.port, args.certificate)
    findings = []
    for finding in chain(
        [Finding(Level.OK, "python", f"{platform.python_version()} on {os.cpu_count()} cores")],
        () if args.no_models else _models(args.checkpoint),
        robot.examine(login, args.cameras) if login else (),
        _topics(args, required=login is None),
    ):
        findings.append(finding)
        print(f"{finding.level.value:<5}{finding.subject}: {finding.text}", flush=True)
    failures, warnings = (sum(finding.level is level for finding in findings) for level in (Level.FAIL, Level.WARN))
    data = {"checks": [asdict(finding) | {"level": finding.level.value} for finding in findings]}
    return Outcome(f"{len(findings)} checks: {failures} failed, {warnings} warned.", data, success=not failures)


def _models(checkpoint: Path | None) -> Iterator[Finding]:
    from huggingface_hub import try_to_load_from_cache

    from saga_grounding.encoder import DEFAULT_ENCODER
    from saga_policy.policy import Policy

    try:
        policy = Policy.load(checkpoint)
    except SagaError as error:
        yield Finding(Level.FAIL, "policy", str(error))
    else:
        proof = "; proven only in simulation, so a real robot needs allow_simulation_only:=true"
        yield Finding(Level.OK, "policy", f"loads on {policy.device}{proof * policy.simulation_only}")
    if isinstance(try_to_load_from_cache(DEFAULT_ENCODER, "model.safetensors"), str):
        yield Finding(Level.OK, "encoder", f"{DEFAULT_ENCODER} is on this machine")
    else:
        fix = "run `saga download` before joining the robot's network"
        yield Finding(Level.WARN, "encoder", f"{DEFAULT_ENCODER} has not been downloaded; {fix}")


def _topics(args: argparse.Namespace, required: bool) -> Iterator[Finding]:
    try:
        from saga_ros.clients.session import Session
        from saga_spot.clients import survey
    except ImportError as error:
        yield Finding(Level.FAIL, "ROS", f"{error}; source a ROS 2 installation, or use ./saga")
        return
    with Session("saga_doctor") as session:
        domain = f"ROS domain {session.context.get_domain_id()}"
        robots = survey.robots(session)
        named = robots if args.namespace is None else [name for name in robots if name == args.namespace.strip("/")]
        listed = ", ".join(f"/{name}" for name in robots)
        if len(named) == 1:
            yield Finding(Level.OK, "topics", f"a robot publishes in /{named[0]} of {domain}")
            yield from survey.examine(session, named[0], args.cameras, args.fixed_frame, args.seconds)
        elif robots:
            yield Finding(Level.FAIL, "topics", f"{domain} has cameras in {listed}; name one with --namespace")
        else:
            fix = "start `saga up spot` or spot_ros2, with the same ROS_DOMAIN_ID and ROS distribution"
            yield Finding(Level.FAIL if required else Level.WARN, "topics", f"{domain} has no Spot's cameras; {fix}")
