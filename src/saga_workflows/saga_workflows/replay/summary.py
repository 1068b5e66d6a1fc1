"""A replay's figures, as JSON and as a few lines of text."""

from dataclasses import asdict
from typing import Any

import numpy as np

from saga_bags.survey import Survey
from saga_workflows.replay.motion import mean_errors
from saga_workflows.replay.run import Replay, Result


def summarise(replay: Replay, found: Survey) -> dict[str, Any]:
    """`roles` are those of the first episode that was grounded."""
    results, bag, unreadable = replay.results, replay.bag, replay.unreadable()
    good = [result for result in results if not result.error]
    latencies = [latency for result in results for latency in result.latencies_ms]
    warnings = [*bag.damage, *found.notes]
    if unreadable:
        where = ", ".join(f"{count} on {topic}" for topic, count in sorted(unreadable.items()) if topic)
        count = f"{'at least ' * ('' in unreadable)}{unreadable.total()} message{'s' * (unreadable.total() > 1)}"
        warnings.append(f"{count} could not be read" + f" ({where})" * bool(where))
    return {
        "bag": str(bag.path),
        "duration_sec": bag.duration,
        "fixed_frame": found.layout.frames.fixed,
        "cameras": [asdict(camera) for camera in found.layout.cameras],
        "frames": sum(result.frames for result in results),
        "chunks": len(latencies),
        "roles": _roles(good[0]),
        "errors": mean_errors([result.comparison for result in results]),
        "latency_ms": dict(zip(("median", "p95", "max"), np.percentile(latencies, [50, 95, 100]).tolist(), strict=True))
        if latencies
        else None,
        "grounding_sec": float(np.median([result.grounding_sec for result in good])),
        "times_real_time": sum(result.end - result.grounded for result in good) / sum(r.replay_sec for r in good),
        "unreadable": unreadable.total(),
        "warnings": warnings,
        "episodes": [_episode(result) for result in results],
    }


def describe(summary: dict[str, Any]) -> list[str]:
    episodes, lines = summary["episodes"], []
    for number, episode in enumerate(episodes, 1):
        if len(episodes) > 1:
            lines.append(f"episode {number}, {episode['start_sec']:.1f} to {episode['end_sec']:.1f} s")
        for role, match in episode["roles"].items():
            point = ", ".join(f"{metres:.3f}" for metres in match["point"])
            lines += [f'  {role}: "{match["prompt"]}" at ({point}) in {summary["fixed_frame"]}'] * match["found"]
        lines += [f"  {line}" for line in (*episode["notes"], episode["error"]) if line]
    speed = f"{summary['times_real_time']:.0f} times real time after grounding"
    lines.append(f"{summary['frames']} frames, {summary['chunks']} chunks, {speed}")
    for source, errors in (summary["errors"] or {}).items():
        hand = f"{errors['hand_position_m'] * 100:.1f} cm and {errors['hand_rotation_deg']:.1f} deg"
        lines.append(
            f"  {source.replace('_', ' ')}: hand off by {hand}, gripper {errors['gripper_mismatch']:.0%} wrong"
        )
    return lines + [f"warning: {warning}" for warning in summary["warnings"]]


def _roles(result: Result) -> dict[str, Any]:
    """A role that was not found has no place, so that nobody takes a guess for one."""
    return {
        role: asdict(match) | ({} if match.found else {"camera": None, "pixel": (), "point": ()})
        for role, match in result.matches.items()
    }


def _episode(result: Result) -> dict[str, Any]:
    return {
        "start_sec": result.start,
        "end_sec": result.end,
        "frames": result.frames,
        "chunks": len(result.latencies_ms),
        "roles": _roles(result),
        "errors": mean_errors([result.comparison]),
        "notes": result.notes,
        "error": str(result.error) if result.error else None,
    }
