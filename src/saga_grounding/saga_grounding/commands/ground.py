"""Find things in one RGB-D frame."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_core.files import PICTURE_SUFFIXES, atomically, check_output
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import ROLES, Click, Prompt, Subtask
from saga_grounding.files import CAMERA, parse_intrinsics, read_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("color", type=Path, help="colour or grey image")
    add("depth", type=Path, help="depth of the same view: 16-bit millimetres, or floating-point metres (.npy, .tiff)")
    add("--intrinsics", type=parse_intrinsics, required=True, metavar="FX,FY,CX,CY", help="of the colour image")
    add("--text", action="append", default=[], metavar="T", help="what to find; may be repeated")
    add("--click", action="append", default=[], metavar="U,V", help="a pixel of what to find; may be repeated")
    add("--out", type=Path, metavar="IMAGE", help="save an overlay of the heat")
    add("--overwrite", action="store_true", help="let --out replace a file")
    add("--encoder", metavar="ID", help="a Hugging Face SigLIP or CLIP model id, or a folder (default: SigLIP 2 base)")


def run(args: argparse.Namespace) -> Outcome:
    prompts = _prompts(args.text, args.click)
    check_output(args.out, args.overwrite, PICTURE_SUFFIXES, [args.color, args.depth])
    frame = read_frame(args.color, args.depth, args.intrinsics)

    from saga_grounding.grounder import DEFAULT_ENCODER, Grounder
    from saga_grounding.overlay import overlay

    grounder = Grounder(args.encoder or DEFAULT_ENCODER)
    features = grounder.features(Snapshot((frame,)))
    located = [grounder.locate(features, prompt) for prompt in prompts]
    matches = [match for _, match in located]
    if args.out is not None:
        # The roles only lend their colours, in turn.
        heat = np.zeros((len(features.cloud.points), len(ROLES)), np.float32)
        for index, (values, match) in enumerate(located):
            heat[:, index % len(ROLES)] = np.maximum(heat[:, index % len(ROLES)], values * match.found)
        named = {ROLES[index] if index < len(ROLES) else str(index): match for index, match in enumerate(matches)}
        scene = GroundedScene(0.0, features.cloud.points, heat, np.zeros(0), grounder.encoder.name, named)
        with atomically(args.out) as temporary:
            cv2.imencode(args.out.suffix, overlay(frame, scene)[..., ::-1])[1].tofile(temporary)
    rows = [
        {"text": m.prompt, "found": m.found, "pixel": list(m.pixel), "point": list(m.point), "confidence": m.confidence}
        for m in matches
    ]
    return Outcome("\n".join(map(_line, matches)), {"matches": rows})


def _prompts(texts: list[str], clicks: list[str]) -> list[Prompt]:
    if not texts and not clicks:
        raise SagaError('name something to find, such as --text "red mug" or --click 320,240')
    for text in texts:
        if not text.strip():
            raise SagaError('--text names nothing; write --text "red mug"')
        Subtask({ROLES[0]: text})  # Refuses what is too long.
    try:
        return [*texts, *(Click(CAMERA, *map(int, click.split(","))) for click in clicks)]
    except (ValueError, TypeError):
        raise SagaError("--click takes a pixel's column and row, such as --click 320,240") from None


def _line(match: Match) -> str:
    if not match.found:
        return f"{match.prompt}: not found (confidence {match.confidence:.2f})"
    point = ", ".join(f"{metres:.3f}" for metres in match.point)
    return f"{match.prompt}: pixel {match.pixel}, point ({point}) m, confidence {match.confidence:.2f}"
