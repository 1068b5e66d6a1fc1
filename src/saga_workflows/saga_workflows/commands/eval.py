"""`saga eval`: closed-loop success in the simulator."""

import argparse
from functools import partial
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed
from saga_core.errors import SagaError
from saga_fsd.commands.options import add_server_arguments
from saga_workflows import workers
from saga_workflows.commands import eval_fsd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", nargs="+", action="extend", metavar="NAME", help="default: the paper's nine tasks")
    parser.add_argument(
        "--prompt", choices=["language", "point", "demonstrations"], default="language", help="how roles are given"
    )
    parser.add_argument("--untuned", action="store_true", help="with demonstrations: run the start of tuning instead")
    parser.add_argument("--episodes", type=positive_int, default=50, help="for each task (default: %(default)s)")
    parser.add_argument("--seed", type=seed, default=0, help="of the first episode; training never sees these scenes")
    parser.add_argument("--checkpoint", type=Path, help="default: the shipped weights")
    parser.add_argument("--encoder", help="Hugging Face id of a SigLIP or CLIP model (default: the checkpoint's)")
    parser.add_argument("--drift", type=float, default=0.0, metavar="METRES", help="slip odometry after grounding")
    parser.add_argument("--empty-grasp", action="store_true", help="make the first grasp shut on air")
    parser.add_argument(
        "--swap", action="store_true", help="give the grasp role to a distractor of the target's colour"
    )
    parser.add_argument("--moved", type=float, default=0.0, metavar="METRES", help="slide the target after grounding")
    parser.add_argument("--real-robot", action="store_true", help="grey body cameras, sparse depth, 300 ms of latency")
    add_server_arguments(parser)
    workers.add_arguments(parser)


def run(args: argparse.Namespace) -> Outcome:
    from saga_sim.tasks import FEW_SHOT, PAPER, task_named

    usual = FEW_SHOT if args.prompt == "demonstrations" else PAPER
    names = list(dict.fromkeys(args.task or (build.__name__ for build in usual)))
    for name in names:
        task_named(name)
    for option, metres in (("--drift", args.drift), ("--moved", args.moved)):
        if not 0 <= metres <= 1:
            raise SagaError(f"{option} {metres:g} is not between 0 and 1; it is in metres, such as 0.04")

    from saga_workflows.scores import Score

    run_fsd = eval_fsd.episode_runner(args, names)
    pool, seeds, scores = workers.Workers.of(args), range(args.seed, args.seed + args.episodes), {}
    if run_fsd:
        scores[eval_fsd.TASK] = Score([result for _, result in sorted(pool.map(run_fsd, seeds, eval_fsd.TASK))])
    if learned := [name for name in names if name not in scores]:
        from saga_policy import SHIPPED
        from saga_policy.checkpoints import Checkpoint
        from saga_workflows import few_shot
        from saga_workflows.evaluation import Condition, evaluate

        checkpoint, prompts = Checkpoint.load(args.checkpoint or SHIPPED), dict.fromkeys(learned, args.prompt)
        encoder = args.encoder or checkpoint.encoder
        if args.prompt == "demonstrations":
            for name, tuning in pool.map(partial(few_shot.tuned, checkpoint, encoder), learned, "tuning"):
                prompts[name] = tuning.start if args.untuned else tuning.subtask
        troubles = args.drift, args.moved, args.empty_grasp, args.swap, args.real_robot
        conditions = {name: Condition(prompt, *troubles) for name, prompt in prompts.items()}
        scores |= evaluate(checkpoint, encoder, conditions, seeds, pool)
    text = "\n".join(f"{name} by {args.prompt}: {score}" for name, score in scores.items())
    return Outcome(text, {"tasks": {name: score.to_dict() for name, score in scores.items()}})
