"""The demo's sessions for many seeds, straight into the event detector and the shipped classifier.

./saga exec python benchmarks/tool_sessions.py [--sessions 10]
"""

import argparse
from collections import Counter

from saga_sim.icub import show
from saga_sim.icub.dataset import WEIGHTS
from saga_sim.icub.table import RATE_HZ
from saga_tool_use.classifier import Classifier
from saga_tool_use.events import Watcher

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=10)
    classifier, counts = Classifier.load(WEIGHTS), Counter[str]()
    for seed in range(parser.parse_args().sessions):
        watcher, stamp = Watcher(), 0.0
        for act in show.acts(seed):
            events = [event for image in act.frames if (event := watcher.add(stamp := stamp + 1 / RATE_HZ, [image]))]
            verdicts = [classifier.classify(event.pairs) for event in events]
            if act.truth:
                right = [(verdict.tool, verdict.action) for verdict in verdicts] == [act.truth]
                unsure = [verdict.tool for verdict in verdicts] == [""]
                counts.update({"trials": 1, "reported once": len(events) == 1, "right": right, "unsure": unsure})
            else:
                counts.update({"distractions": 1, "false events": len(events)})
        print(f"after seed {seed}:", ", ".join(f"{count} {name}" for name, count in counts.items()), flush=True)
