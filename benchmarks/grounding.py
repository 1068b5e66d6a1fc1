"""How often grounding is right on labelled RGB-D scenes, and how often it knows that a thing is absent.

SCENES holds one folder a scene: color.png, depth.png, label.png (instance ids) and scene.json, with `intrinsics`
(fx, fy, cx, cy) and `names` (by instance id).
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.cameras import Frame, Intrinsics
from saga_core.robot import Snapshot
from saga_core.scenes import HOT
from saga_core.subtasks import Click
from saga_grounding.files import read_frame
from saga_grounding.grounder import DEFAULT_ENCODER, Grounder

ABSENT = "orange,pliers,toy truck,sandal,loaf of bread,candle,glass vase,pink towel,dustpan,camera"


def scenes(folder: Path) -> Iterator[tuple[str, Frame, Array, dict[int, str]]]:
    for path in sorted(folder.glob("*/scene.json")):
        about = json.loads(path.read_text())
        frame = read_frame(path.with_name("color.png"), path.with_name("depth.png"), Intrinsics(*about["intrinsics"]))
        labels = np.asarray(cv2.imread(str(path.with_name("label.png")), cv2.IMREAD_UNCHANGED))
        yield path.parent.name, frame, labels, {int(label): name for label, name in about["names"].items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--absent", default=ABSENT, help="things that are in none of the scenes, with commas between")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    args = parser.parse_args()
    grounder, rng = Grounder(args.encoder), np.random.default_rng(0)
    right, found, text_iou, click_iou, refused = [], [], [], [], []
    for scene, frame, labels, names in scenes(args.scenes):
        features = grounder.features(Snapshot((frame,)))
        truth = labels[features.cloud.pixel[:, 1], features.cloud.pixel[:, 0]]
        for label, name in names.items():
            heat, match = grounder.locate(features, name)
            right.append(labels[match.pixel[1], match.pixel[0]] == label)
            found.append(right[-1] and match.found)
            text_iou.append(iou(heat > HOT, truth == label))
            v, u = rng.choice(np.argwhere(labels == label)).tolist()
            click_iou.append(iou(grounder.locate(features, Click(frame.camera, u, v))[0] > HOT, truth == label))
            if not found[-1]:
                print(f"{scene}: {name}: {'right' if right[-1] else 'wrong'}, {match.confidence:.2f}", file=sys.stderr)
        for name in filter(None, args.absent.split(",")):
            match = grounder.locate(features, name)[1]
            refused.append(not match.found)
            if match.found:
                print(f"{scene}: {name}: absent, {match.confidence:.2f}", file=sys.stderr)
    counts = {"named": len(right), "right": sum(right), "right_and_found": sum(found)}
    counts |= {"absent": len(refused), "absent_not_found": sum(refused)}
    means = {"text_iou": round(float(np.mean(text_iou)), 3), "click_iou": round(float(np.mean(click_iou)), 3)}
    print(json.dumps({key: int(count) for key, count in counts.items()} | means))


def iou(a: Array, b: Array) -> float:
    return float((a & b).sum() / max((a | b).sum(), 1))


if __name__ == "__main__":
    main()
