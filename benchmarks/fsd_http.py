"""Success of `fsd_place` over HTTP, with a loopback server in place of a model.

    python benchmarks/fsd_http.py [--episodes 20] [--seed 0]

The server answers in FSD's text from the simulator's true masks, so this measures all that follows a right answer:
the client, the parser, the planner, the executive and the gate. It says nothing about any model.
"""

import argparse

from saga_core.errors import SagaError
from saga_fsd.answers import QUERIES
from saga_fsd.geometric import reason
from saga_fsd.profiles import PROFILES
from saga_fsd.served import ServedReasoner
from saga_fsd.sight import Sight
from saga_vlm.client import Server
from saga_vlm.testing import serving
from saga_workflows import closed_loop
from saga_workflows.fsd_evaluation import place_trial, run_episode, true_clouds
from saga_workflows.scores import Score


def replies_for(seed: int) -> dict[str, str]:
    trial = place_trial(seed)
    closed_loop.look(trial.world)
    sight = Sight.of(trial.world.snapshot(), "hand")
    clouds = true_clouds(trial, sight)
    try:
        named = [clouds[name] for name in (trial.placing.thing, *trial.placing.references)]
        return {query: reason(sight, trial.placing, named, query).raw for query in QUERIES}
    except (KeyError, SagaError):
        return dict.fromkeys(QUERIES, "I cannot tell.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    replies: dict[str, str] = {}
    results: dict[str, list] = {"a trace": [], "a point, then a box and points": []}
    with serving(lambda request: replies[request.prompt]) as url:
        for seed in range(args.seed, args.seed + args.episodes):
            replies.update(replies_for(seed))
            for form, each in results.items():
                served = ServedReasoner(Server(url), PROFILES["fsd"], {q: q for q in QUERIES}, form != "a trace")
                each.append(run_episode(seed, lambda _, served=served: served))
    for form, each in results.items():
        print(f"{form}: {Score(each)}")


if __name__ == "__main__":
    main()
