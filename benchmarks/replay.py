"""Replay's speed against real time, and its memory on a bag ten times longer.

The bags are the tests' own: three cameras of 640x480 with JPEG colour and raw depth, and robot state at 50 Hz.
"""

import argparse
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from rosbags.highlevel import AnyReader

from saga_bags.bag import Bag
from saga_bags.episodes import find_episodes
from saga_bags.survey import survey
from saga_core.subtasks import Click, Subtask
from saga_ros.assembly import Assembler
from saga_ros.topics import CAMERAS, Layout
from saga_workflows.replay.run import Models, Replay

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from bags import recordings

ROSBAG_CHUNK_BYTES = 768 * 1024
FORMS = {
    "mcap": recordings.write,
    "mcap-zstd": lambda path, sent: recordings.write(path, sent, compression="STORAGE"),
    "sqlite3": lambda path, sent: recordings.write(path, sent, "SQLITE3"),
    "ros1": lambda path, sent: recordings.write_ros1(path.with_suffix(".bag"), sent),
    "ros1-bz2": lambda path, sent: recordings.write_ros1(path.with_suffix(".bag"), sent, "BZ2", ROSBAG_CHUNK_BYTES),
}


def messages(seconds: float, hz: int) -> list[recordings.Sent]:
    jpeg = cv2.imencode(".jpg", recordings.tote().rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 70])[1].ravel()

    def compressed(one: recordings.Sent) -> recordings.Sent:
        image = recordings.new("sensor_msgs/CompressedImage", header=one.message.header, format="jpeg", data=jpeg)
        return replace(one, topic=one.topic.replace("/image", "/compressed"), message=image)

    sent = recordings.spot(round(seconds * hz), hz, shrink=1, cameras=CAMERAS)
    return [compressed(one) if getattr(one.message, "encoding", "") == "rgb8" else one for one in sent]


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def replay(path: Path, models: Models) -> str:
    v, u = np.median(np.argwhere(recordings.tote().masks["irish spring soap"]), axis=0).astype(int).tolist()
    subtask = Subtask({"grasp": Click("hand", u, v)})
    memory, began = [], time.perf_counter()
    with Bag(path) as bag:
        found = survey(bag)
        opening_sec = time.perf_counter() - began
        run = Replay(bag, found.layout, models, on_chunk=lambda *_: memory.append(resident_mb()))
        (result,) = run.run(find_episodes(bag, subtask))
    speed = (result.end - result.grounded) / result.replay_sec
    return (
        f"{bag.duration:5.0f} s  {result.frames:5} frames  opened in {opening_sec:.2f} s  "
        f"{speed:5.1f} times real time after grounding  at most {max(memory):.0f} MB resident"
    )


def reading(path: Path) -> str:
    """Opening the bag and decoding every message, beside the reader of `rosbags`."""
    began = time.perf_counter()
    with Bag(path) as bag:
        ours = sum(1 for _ in bag.read(bag.find(bag.types)))
    middle = time.perf_counter()
    with AnyReader([path]) as reader:
        theirs = sum(reader.deserialize(data, about.msgtype) is not None for about, _, data in reader.messages())
    assert ours == theirs
    return f"{ours} messages in {middle - began:.2f} s; rosbags takes {time.perf_counter() - middle:.2f} s"


def assembly() -> str:
    assembler, spent, count = Assembler(Layout.spot(), color=False), 0.0, 0
    wanted = {"/" + topic.lstrip("/"): topic for topic in assembler.layout.topics(color=False)}
    for one in recordings.spot(150, 15, shrink=1, cameras=CAMERAS):
        if one.topic in wanted:
            began = time.perf_counter()
            assembler.add(wanted[one.topic], one.message)
            count += assembler.take() is not None
            spent += time.perf_counter() - began
    return f"{spent / count * 1000:.2f} ms a snapshot of three depth images, with all messages in between"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6.0, help="of the short bag")
    parser.add_argument("--hz", type=int, default=15)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--checkpoint", type=Path)
    args = parser.parse_args()
    models = Models(args.checkpoint)
    print("assembly", assembly())
    for form in args.forms:
        for seconds in (args.seconds, 10 * args.seconds):
            with TemporaryDirectory() as folder:
                path = FORMS[form](Path(folder) / "bag", messages(seconds, args.hz))
                print(f"{form:10}", replay(path, models), flush=True)
                if seconds > args.seconds:
                    print(f"{form:10}", reading(path))


if __name__ == "__main__":
    main()
