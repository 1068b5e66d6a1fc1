"""Folders of labelled trials, in the layout of the paper or in that of Dehban et al."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_tool_use.labels import CAMERAS, Labels
from saga_tool_use.pictures import SUFFIXES, write_image

LAYOUT = "OBJECT/TOOL/ACTION/icub_left/init_color_icub_left_0.png or TOOL/OBJECT/ACTION/left_camera/before_0.jpg"
MAX_DEPTH = 6

_PAPER_FOLDERS = {"color": "color", "left": "icub_left", "right": "icub_right"}
_FOLDERS = {folder: (camera, "operator") for camera, folder in _PAPER_FOLDERS.items()} | {
    "left_camera": ("left", "robot"),
    "right_camera": ("right", "robot"),
}
_STEM = re.compile(r"(?:(init|before)|effect|after)_(?:[a-z_]+_)?(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Trial:
    """`files` holds the before and the after image of each of the data set's cameras."""

    object: str
    tool: str
    action: str
    repetition: int
    files: tuple[tuple[Path, Path], ...]


@dataclass(frozen=True)
class Dataset:
    root: Path
    cameras: tuple[str, ...]
    labels: Labels
    trials: tuple[Trial, ...]

    @classmethod
    def open(cls, root: Path, cameras: Sequence[str] = ()) -> "Dataset":
        """Find every trial below `root`. Without `cameras`, take the first of `CAMERAS` that the data has."""
        if not root.is_dir():
            raise SagaError(f"there is no folder at {root}")
        folders = list(_camera_folders(root.absolute(), MAX_DEPTH))
        if not folders:
            raise SagaError(f"{root} holds no trials; they are laid out as {LAYOUT}")
        found = {_FOLDERS[folder.name.lower()] for folder in folders}
        viewpoint, *others = {viewpoint for _, viewpoint in found}
        if others:
            raise SagaError(f"{root} mixes both layouts, whose directions are opposite; name one data set's folder")
        present = [camera for camera in CAMERAS if (camera, viewpoint) in found]
        cameras = tuple(cameras or present[:1])
        if missing := [camera for camera in cameras if camera not in present]:
            raise SagaError(f"the model needs camera {', '.join(missing)}, and {root} has only {', '.join(present)}")

        cells: dict[Path, dict[str, Path]] = {}
        for folder in folders:
            cells.setdefault(folder.parent, {})[_FOLDERS[folder.name.lower()][0]] = folder
        spellings: dict[tuple[int, str], str] = {}
        trials: list[Trial] = []
        for cell, by_camera in cells.items():
            names = [spellings.setdefault((at, name.casefold()), name) for at, name in enumerate(cell.parts[-3:])]
            thing, tool = names[:2] if viewpoint == "operator" else names[1::-1]
            trials += [Trial(thing, tool, names[2], *each) for each in _repetitions(cell, by_camera, cameras)]
        tools, actions = (tuple(sorted({getattr(trial, kind) for trial in trials})) for kind in ("tool", "action"))
        return cls(root, cameras, Labels(tools, actions, viewpoint), tuple(trials))


def holds_trials(root: Path) -> bool:
    return any(_camera_folders(root, MAX_DEPTH))


def repetitions_in(cell: Path) -> set[int]:
    """The numbers that are taken in an OBJECT/TOOL/ACTION folder."""
    folders = [cell / folder for folder in _PAPER_FOLDERS.values()]
    return {number for folder in folders if folder.is_dir() for number, _ in _images(folder)}


def add_trial(cell: Path, images: Mapping[str, tuple[Array, Array]]) -> list[Path]:
    """Store each camera's before and after image in an OBJECT/TOOL/ACTION folder, and return the files."""
    number = max(repetitions_in(cell), default=-1) + 1
    written: list[Path] = []
    try:
        for camera, pair in images.items():
            folder = _PAPER_FOLDERS[camera]
            sensor = folder if camera == "color" else f"color_{folder}"
            for moment, image in zip(("init", "effect"), pair, strict=True):
                written.append(cell / folder / f"{moment}_{sensor}_{number}.png")
                write_image(written[-1], image)
    except BaseException:  # Half a trial would stop the next training.
        for path in written:
            path.unlink(missing_ok=True)
        raise
    return written


def _camera_folders(folder: Path, depth: int) -> Iterator[Path]:
    try:
        names = sorted(entry.name for entry in os.scandir(folder) if entry.is_dir())
        for name in names:
            if name.lower() in _FOLDERS and _images(folder / name):
                yield folder / name
            elif depth > 1 and not name.startswith((".", "__MACOSX")):
                yield from _camera_folders(folder / name, depth - 1)
    except PermissionError as error:
        raise SagaError(f"cannot read the folder {error.filename}: {error.strerror}") from error


def _images(folder: Path) -> dict[tuple[int, bool], Path]:
    """By repetition and whether it is the before image. Masks and stray files do not match."""
    images: dict[tuple[int, bool], Path] = {}
    for path in sorted(folder.iterdir(), key=str):
        if path.suffix.lower() in SUFFIXES and (match := _STEM.fullmatch(path.stem)):
            other = images.setdefault((int(match[2]), bool(match[1])), path)
            if other != path:
                raise SagaError(f"{other} and {path.name} claim the same trial; remove one")
    return images


def _repetitions(
    cell: Path, folders: Mapping[str, Path], cameras: Sequence[str]
) -> Iterator[tuple[int, tuple[tuple[Path, Path], ...]]]:
    if missing := [camera for camera in cameras if camera not in folders]:
        raise SagaError(f"{cell} has no images of camera {missing[0]}; choose another with --camera")
    images = {camera: _images(folders[camera]) for camera in cameras}
    for number in sorted({number for each in images.values() for number, _ in each}):
        for camera in cameras:
            for before, moment in ((True, "before"), (False, "after")):
                if (number, before) not in images[camera]:
                    partner = images[camera].get((number, not before), f"trial {number} in {folders[camera]}")
                    raise SagaError(f"{partner} has no {moment} image; restore it, or remove the trial")
        yield number, tuple((images[camera][number, True], images[camera][number, False]) for camera in cameras)
