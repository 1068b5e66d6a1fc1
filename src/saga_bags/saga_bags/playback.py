"""A span of a bag as the messages, or the snapshots, that a live robot would have given."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from saga_bags.bag import Bag, Entry
from saga_core.robot import Snapshot
from saga_ros.assembly import Assembler
from saga_ros.topics import CAMERA_INFO, Layout

MARGIN_SEC = 2.0
"""Transforms and joint states are read this far around a span, since images are older than their recording."""


def latched(bag: Bag, layout: Layout, start: float = 0.0) -> Iterator[Entry]:
    """Static transforms and calibration as of `start`. What was first recorded later is taken to have held already."""
    static = [layout.tf_static]
    entries = [bag.read(np.r_[bag.find(static, start)[::-1], bag.find(static, 0, start)])]
    for topic, kind in layout.topics(color=True).items():
        if kind == CAMERA_INFO:
            entries.append(islice(bag.read(np.r_[bag.find([topic], 0, start)[::-1], bag.find([topic], start)]), 1))
    return (replace(entry, elapsed=start) for entry in chain(*entries))


def messages(
    bag: Bag, layout: Layout, start: float = 0.0, end: float = math.inf, skip: Collection[str] = ()
) -> Iterator[Entry]:
    """The span's sensor messages, but for the topics in `skip` at the time, and the robot's motion around it."""
    motion = [layout.tf, *filter(None, [layout.joint_states])]
    yield from bag.read(bag.find(motion, start - MARGIN_SEC, start))
    yield from bag.read(bag.find(layout.topics(color=True), start, end), skip)
    yield from bag.read(bag.find(motion, end, end + MARGIN_SEC))


def snapshots(
    bag: Bag, assembler: Assembler, start: float = 0.0, end: float = math.inf
) -> Iterator[tuple[float, Snapshot]]:
    """Each with the seconds elapsed in the bag when it was complete. Colour is read only while it is wanted."""
    layout, elapsed = assembler.layout, start
    colors = layout.topics(color=True).keys() - layout.topics(color=False).keys()
    skip = set() if assembler.color else set(colors)
    for entry in chain(latched(bag, layout, start), messages(bag, layout, start, end, skip)):
        assembler.add(entry.topic, entry.message)
        elapsed = min(entry.elapsed, end)
        for snapshot in assembler.drain():
            yield elapsed, snapshot
            skip.clear()
            skip.update(() if assembler.color else colors)
    for snapshot in assembler.drain(final=True):
        yield elapsed, snapshot
