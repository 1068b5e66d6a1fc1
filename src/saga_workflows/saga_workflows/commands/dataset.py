"""`saga dataset`: training episodes from bags and from DP3-style zarr stores. It needs no ROS and loads no model."""

import argparse
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask

if TYPE_CHECKING:
    from saga_bags.mapping import TopicMapping
    from saga_workflows.dataset.takes import Take

_ROTATION = re.compile(r"none|rotvec|xyzw|wxyz|(?!.*(.)\1)([xyz]{3}|[XYZ]{3})")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", type=Path, nargs="+", metavar="BAG_OR_STORE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets a folder for each recording")
    parser.add_argument("--overwrite", action="store_true", help="replace these recordings' earlier episodes")
    parser.add_argument(
        "--role", action="append", default=[], metavar="ROLE=TEXT", help="default: each marked episode's own roles"
    )
    parser.add_argument("--motion", default="", help="a phrase for the motion, to go with --role")
    parser.add_argument("--simulated", action="store_true", help="from a simulator, and not made by `saga record`")
    bags = parser.add_argument_group("bags")
    bags.add_argument("--config", type=Path, metavar="FILE", help="a YAML mapping of topics and frames")
    bags.add_argument("--start", type=float, default=0.0, metavar="SEC", help="seconds from the bag's first message")
    bags.add_argument("--end", type=float, default=math.inf, metavar="SEC", help="likewise (default: its last)")
    stores = parser.add_argument_group("zarr stores, whose state begins with the hand's position")
    stores.add_argument("--hz", type=float, help="rows a second")
    stores.add_argument("--rotation", type=_rotation, help="after the position: xyz, ZYX..., rotvec, xyzw, wxyz, none")
    stores.add_argument("--gripper", type=_gripper, metavar="COLUMN,OPEN,CLOSED", help="such as 6,-1,1; or none")
    stores.add_argument("--camera-pose", type=_numbers(7), metavar="X,Y,Z,QX,QY,QZ,QW", help="of its optical frame")
    stores.add_argument("--photos", metavar="PATH", help="each episode's first image, such as first/{episode}.jpg")
    stores.add_argument("--intrinsics", type=_numbers(4), metavar="FX,FY,CX,CY", help="of those images")


def run(args: argparse.Namespace) -> Outcome:
    from tqdm import tqdm

    from saga_bags.mapping import TopicMapping
    from saga_core.files import require_new
    from saga_workflows.dataset.convert import Report, convert

    subtask = Subtask.from_assignments(args.role, args.motion) if args.role or args.motion else None
    mapping = TopicMapping.load(args.config) if args.config else None
    folders: dict[Path, Path] = {}
    for path in args.recordings:
        folder = args.out / _name(path)
        if folder in folders:
            raise SagaError(f"{folders[folder]} and {path} would both go to {folder}; give each another --out")
        if folder.resolve() == path.resolve():
            raise SagaError(f"the episodes would go into {path} itself; name another --out")
        require_new(folder, args.overwrite)
        folders[folder] = path

    reports = [Report(path) for path in folders.values()]
    for folder, report in zip(folders, reports, strict=True):
        is_store = any((report.path / name).exists() for name in (".zgroup", "zarr.json"))
        path, notes = report.path, report.notes
        takes = _from_store(path, args, subtask) if is_store else _from_bag(path, args, subtask, mapping, notes)
        try:
            convert(tqdm(takes, path.name, unit=" episodes", leave=False, disable=None), folder, report)
        except SagaError as error:
            report.skipped.append(f"{'the rest' if report.episodes else 'all of it'}: {error}")

    episodes, steps = sum(report.episodes for report in reports), sum(report.steps for report in reports)
    if not episodes:
        raise SagaError(f"{reports[0].path} gives no episode: {reports[0].skipped[0].partition(': ')[2]}")
    lines = [line for report in reports for line in report.lines()]
    dropped = sum((report.dropped for report in reports), Counter[str]())
    data = {"episodes": episodes, "steps": steps, "dropped": dropped, "recordings": [r.to_dict() for r in reports]}
    text = "\n".join([*lines, f"{episodes} episodes are in {args.out}"])
    return Outcome(text, data, success=not any(report.skipped for report in reports))


def _from_bag(
    path: Path, args: argparse.Namespace, subtask: Subtask | None, mapping: "TopicMapping | None", notes: list[str]
) -> Iterator["Take"]:
    from saga_bags.bag import Bag
    from saga_bags.episodes import find_episodes
    from saga_bags.survey import survey
    from saga_workflows.dataset.bags import takes

    with Bag(path) as bag:
        found = survey(bag, mapping)
        yield from takes(bag, found, find_episodes(bag, subtask, args.start, args.end, found.markers), args.simulated)
        notes += [*found.notes, *bag.damage]
        if unreadable := bag.unreadable().total():
            notes.append(f"at least {unreadable} messages could not be read")


def _from_store(path: Path, args: argparse.Namespace, subtask: Subtask | None) -> Iterator["Take"]:
    from saga_core import poses
    from saga_core.cameras import Intrinsics
    from saga_workflows.dataset.stores import Conventions, takes

    if subtask is None or None in (args.hz, args.rotation, args.gripper):
        example = "--role grasp=mug --hz 10 --rotation xyz --gripper 6,-1,1"
        raise SagaError(f"a store tells neither its roles, its rate nor its state's layout; say all four, as {example}")
    pose = poses.from_xyzw(args.camera_pose[:3], args.camera_pose[3:]) if args.camera_pose else None
    intrinsics = Intrinsics(*args.intrinsics) if args.intrinsics else None
    conventions = Conventions(args.hz, args.rotation, args.gripper or None, pose, intrinsics, args.photos)
    yield from takes(path, conventions, subtask, args.simulated)


def _name(path: Path) -> str:
    path = (path.parent if path.name == "metadata.yaml" else path).resolve()
    return re.sub(r"\.(zarr|mcap|db3|bag)(\.\w+)?$", "", path.name)


def _numbers(count: int) -> Callable[[str], list[float]]:
    def numbers(text: str) -> list[float]:
        values = [float(word) for word in text.split(",")]
        if len(values) != count or not all(map(math.isfinite, values)):
            raise argparse.ArgumentTypeError(f"{text!r} is not {count} numbers with commas between them")
        return values

    return numbers


def _rotation(text: str) -> str:
    if not _ROTATION.fullmatch(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not rotvec, xyzw, wxyz, none, or Euler axes such as xyz")
    return text


def _gripper(text: str) -> tuple[int, float, float] | tuple[()]:
    if text == "none":
        return ()
    column, opened, closed = _numbers(3)(text)
    if opened == closed or not column.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a column and two different values, such as 6,-1,1")
    return int(column), opened, closed
