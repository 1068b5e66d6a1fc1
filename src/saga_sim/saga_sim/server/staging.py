"""The situations from which tests of faults begin. Nothing that is evaluated starts from them."""

import numpy as np

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_sim.gated import GatedRobot
from saga_sim.trials import Trial
from saga_spot.kinematics import LOOK_POSE

LIFT_M, SIT_M = 0.05, 0.35
MAX_CHUNKS = 100


def pick_up(trial: Trial) -> None:
    """The expert grasps the trial's target and lifts it, as fast as this machine can simulate that."""
    world, target = trial.world, trial.entities["grasp"]
    start, height = world.state(), world.pose_of(target)[2, 3]
    for fraction in np.linspace(0.05, 1, 20):
        hand = poses.interpolate(start.fixed_from_hand, start.fixed_from_body @ LOOK_POSE, fraction)
        world.drive(start.fixed_from_body, hand, 1.0, 0.1)
    robot = GatedRobot(world)
    for _ in range(MAX_CHUNKS):
        if is_carried(trial) and world.pose_of(target)[2, 3] > height + LIFT_M:
            return
        robot.accept(trial.plan())
        robot.tick()
        robot.tick()
    raise SagaError(f"the expert did not lift the {target}; choose another seed", Code.NO_PLAN)


def sit(trial: Trial) -> None:
    """The body sinks to about where a Spot's lies with its motors off. A hand that carries stays above the table."""
    start, down = trial.world.state(), poses.from_parts((0, 0, -SIT_M))
    hand = start.fixed_from_hand if is_carried(trial) else down @ start.fixed_from_hand
    trial.world.drive(down @ start.fixed_from_body, hand, 0.0, 1.0)
    trial.world.hold(0.3)


def is_carried(trial: Trial) -> bool:
    """Whether the target touches both jaws and nothing else."""
    return trial.world.touching(trial.entities["grasp"]) == {"arm_wr1", "finger"}
