"""name the tool and the action in two images, or in a yarpdatadumper folder"""

import argparse
from dataclasses import asdict
from pathlib import Path

from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_core.files import PICTURE_SUFFIXES, check_output
from saga_ros.icub import BAYER_ORDERS
from saga_tool_use.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a checkpoint of `saga tool train`, or one of the paper's")
    parser.add_argument("inputs", type=Path, nargs="+", help="BEFORE AFTER, or a folder, for each camera of the model")
    parser.add_argument("--camera", type=options.cameras, help="the cameras that took them, to check the model against")
    parser.add_argument("--action", default="", help="for a model that is given the action")
    parser.add_argument("--bayer", choices=BAYER_ORDERS, default="grbg", help="of a mono recording (default: grbg)")
    parser.add_argument("--out", type=Path, metavar="FILE", help="save a picture of each verdict")
    parser.add_argument("--overwrite", action="store_true", help="replace that picture")


def run(args: argparse.Namespace) -> Outcome:
    import numpy as np
    from tqdm import tqdm

    from saga_tool_use import dumps, pictures
    from saga_tool_use.classifier import Classifier
    from saga_tool_use.events import Watcher
    from saga_tool_use.tracking import Pair

    classifier = Classifier.load(args.model)
    classifier.check_action(args.action)
    check_output(args.out, args.overwrite, PICTURE_SUFFIXES, [args.model, *args.inputs])
    is_stream = args.inputs[0].is_dir()
    recordings = [dumps.Dump.open(folder) for folder in args.inputs] if is_stream else []
    if missing := [path for path in args.inputs if not path.exists()]:
        raise SagaError(f"there is nothing at {missing[0]}")
    wanted = ", ".join(classifier.cameras)
    if len(args.inputs) != len(classifier.cameras) * (1 if is_stream else 2):
        raise SagaError(f"{args.model} takes a before and an after image, or one folder, for each camera: {wanted}")
    cameras = args.camera or [dump.camera or ours for dump, ours in zip(recordings, classifier.cameras, strict=False)]
    if cameras and tuple(cameras) != classifier.cameras:
        raise SagaError(f"{args.model} is for camera {wanted}, and these images are from {', '.join(cameras)}")

    lines, results, panels = [], [], []

    def judge(pairs: tuple[Pair, ...], prefix: str = "", **stamps: float) -> None:
        verdict = classifier.classify(pairs, args.action)
        lines.append(prefix + verdict.line)
        results.append({**asdict(verdict), **stamps})
        if args.out:
            panels.append(pictures.illustrate(pairs[0], lines[-1]))

    about = {"viewpoint": classifier.labels.viewpoint, "calibrated": classifier.scale is not None}
    if is_stream:
        watcher, stamps = Watcher(), recordings[0].stamps
        for stamp, images in tqdm(dumps.frames(recordings, args.bayer), total=len(stamps), leave=False, disable=None):
            if event := watcher.add(stamp, images):
                judge(event.pairs, f"{event.started - stamps[0]:.1f} s: ", started=event.started, ended=event.ended)
        if not results:  # A recording that is cut close around one trial has no still start or end to find.
            judge(tuple(Pair.of(dump.image(0, args.bayer), dump.image(-1, args.bayer)) for dump in recordings))
            results[0] |= {"started": stamps[0], "ended": stamps[-1]}
        data = {"events": [result for result in results if result["status"] != "nothing moved"]}
    else:
        images = [pictures.read_image(path) for path in args.inputs]
        judge(tuple(Pair.of(*each) for each in zip(images[::2], images[1::2], strict=True)))
        data = results[0]
    if args.out:
        pictures.write_image(args.out, np.vstack(panels))
    return Outcome("\n".join(lines), data | about)
