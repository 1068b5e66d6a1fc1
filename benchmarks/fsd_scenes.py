"""Plans on real RGB-D scenes: how far they stay from the cloud, and how long they take from answer to path.

    python benchmarks/fsd_scenes.py SCENES [--drawings FOLDER]

Each folder in SCENES holds color.png, depth.png, label.png and scene.json (`intrinsics`, and `names` by label).
Every labelled thing is to go beside another. The labels stand in for grounding, so that this measures the planner:
it gets only the answer, as FSD's text. Clearance is measured apart from the planner's own model, between the claw's
points, the thing's labelled points and all other points of the depth image.
"""

import argparse
import itertools
import json
import re
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_fsd import claw, drawing
from saga_fsd.geometric import reason
from saga_fsd.instructions import Placing
from saga_fsd.moves import Move
from saga_fsd.parsing import parse
from saga_fsd.planner import Plan, plan_move
from saga_fsd.profiles import PROFILES
from saga_fsd.sight import Sight, levelled
from saga_fsd.spaces import BEARINGS

STRAY_POINTS = 5
"""Clearance is the distance to the fifth nearest point, since a depth camera leaves lone ones in the air."""


def cloud(frame: Frame, mask: Array) -> Floats:
    v, u = np.nonzero(mask & frame.valid())
    return frame.points_at(u, v)


def first_answer(sight: Sight, name: str, clouds: dict[str, Floats], turn: int) -> str:
    """FSD's text for the first relation and reference that have room."""
    refusal = SagaError("the scene has one thing")
    for relation, other in itertools.product(np.roll(list(BEARINGS), turn), sorted(clouds.keys() - {name})):
        try:
            return reason(sight, Placing(name, relation, (other,)), [clouds[name], clouds[other]], "trace").raw
        except SagaError as error:
            refusal = error
    raise refusal


def clearances(plan: Plan, thing: Floats, others: Floats) -> list[float]:
    """Metres: of the claw all the way, of the claw while it reaches and carries, and of the carried thing."""
    tree, hands, legs = KDTree(others), plan.hands, np.array(plan.legs)
    holding = np.array([action.gripper_closed for action in plan.actions])
    shapes = claw.shape(1.0)[::2], claw.shape(claw.opening_for(plan.grasp.width))[::2]
    held = poses.transform(poses.invert(hands[holding][0]), thing[:: len(thing) // 400 + 1])

    def least(shape: Floats, index: int) -> float:
        between = [poses.interpolate(hands[index - 1], hands[index], share) for share in (0.33, 0.67, 1)]
        points = np.concatenate([poses.transform(hand, shape) for hand in between])
        return float(min(tree.query(points, [STRAY_POINTS], distance_upper_bound=0.05)[0].min(), 0.05))

    of_claw = np.array([least(shapes[int(holding[index])], index) for index in range(1, len(hands))])
    of_thing = min(least(held, index) for index in np.flatnonzero(legs == "carry"))
    return [of_claw.min(), of_claw[np.isin(legs[1:], ("reach", "carry"))].min(), of_thing]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--drawings", type=Path)
    parser.add_argument("--time-only", action="store_true")
    args = parser.parse_args()
    gaps, seconds, refusals = [], [], Counter[str]()
    for path in sorted(args.scenes.glob("*/scene.json")):
        scene = json.loads(path.read_text())
        color, depth, label = (np.array(Image.open(path.with_name(f"{n}.png"))) for n in ("color", "depth", "label"))
        frame = levelled(Frame("camera", 0, Intrinsics(*scene["intrinsics"]), np.eye(4), depth, color))
        masks = {name: label == int(number) for number, name in scene["names"].items()}
        clouds = {name: cloud(frame, cv2.erode(mask.astype(np.uint8), None) > 0) for name, mask in masks.items()}
        clouds = {name: points for name, points in clouds.items() if len(points) > 10}
        seen = Sight.of(Snapshot((frame,)))
        for turn, name in enumerate(clouds):
            try:
                text = first_answer(seen, name, clouds, turn)
                began = time.process_time()
                sight = Sight.of(Snapshot((frame,)))
                sighted = time.process_time()
                answer = parse(text, PROFILES["fsd"], sight.size)
                plan = plan_move(sight, Move.from_trace(answer))
                seconds.append((time.process_time() - sighted, time.process_time() - began))
            except SagaError as error:
                refusals[re.sub(r"\(.*\)| for the .*", "", str(error))] += 1
                continue
            if args.time_only:
                continue
            fringe = cv2.dilate(masks[name].astype(np.uint8), None, iterations=3) > 0
            gaps.append(clearances(plan, clouds[name], cloud(frame, ~fringe)))
            print(f"{path.parent.name}, {name}: {np.round(1000 * np.array(gaps[-1]))} mm")
            if args.drawings:
                args.drawings.mkdir(parents=True, exist_ok=True)
                picture = drawing.draw_plan(drawing.draw_answer(color, answer, is_trace=True), sight, plan)
                Image.fromarray(picture).save(args.drawings / f"{path.parent.name}_{turn}.png")
    print(f"{len(seconds)} plans; refused: {json.dumps(refusals, indent=1)}")
    for title, values in zip(
        ("claw, whole path", "claw in transit", "thing in transit"), np.transpose(gaps), strict=False
    ):
        print(f"clearance of {title}: least {1000 * values.min():.0f} mm, median {1000 * np.median(values):.0f} mm")
    for title, values in zip(("answer to path", "with the frame's preparation"), np.transpose(seconds), strict=True):
        print(f"{title}: processor time, median {1000 * np.median(values):.0f} ms, most {1000 * values.max():.0f} ms")


if __name__ == "__main__":
    main()
