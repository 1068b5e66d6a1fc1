"""A plan as the messages that people and other nodes look at."""

from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from saga_interfaces.msg import Reasoning

from saga_core.chunks import STEP_SEC
from saga_core.scenes import Match
from saga_fsd.drawing import draw_move, draw_plan
from saga_fsd.moves import Move
from saga_fsd.planner import Plan
from saga_fsd.sight import Sight
from saga_grounding.nodes.displays import strip
from saga_ros.nodes import messages
from saga_ros.transforms import set_pose


def path(plan: Plan, stamp: float, frame: str) -> Any:
    """The hand's poses, stamped as if the motion began when the image was taken."""
    poses = [PoseStamped(header=messages.header(stamp + STEP_SEC * index, frame)) for index in range(len(plan.actions))]
    for message, hand in zip(poses, plan.hands, strict=True):
        set_pose(message.pose, hand)
    return Path(header=messages.header(stamp, frame), poses=poses)


def matches(sight: Sight, move: Move, plan: Plan) -> list[Any]:
    """Reasoners give no confidence, so it stands at 1."""
    ends = {"grasp": (move.pick, plan.thing.marked), "place": (move.place, plan.release.spot)}
    return messages.from_matches(
        {
            role: Match("as reasoned", True, 1.0, sight.frame.camera, (int(u), int(v)), (x, y, z))
            for role, ((u, v), (x, y, z)) in ends.items()
        }
    )


def reasoning(reasoner: str, instruction: str, move: Move, picture: Any) -> Any:
    edges = dict.fromkeys((r.subject.name, r.predicate, r.object.name) for a in move.answers for r in a.relations)
    return Reasoning(
        reasoner=reasoner,
        instruction=instruction,
        relations=[word for edge in edges for word in edge],
        reasoning=" ".join(answer.reasoning for answer in move.answers).strip(),
        drawing=picture,
    )


def drawing(sight: Sight, move: Move, plan: Plan | None, frame: str) -> Any:
    image = sight.frame.color
    assert image is not None
    pictures = [draw_move(image, move), draw_plan(image, sight, plan) if plan else image]
    return strip([sight.frame] * len(pictures), pictures, messages.header(sight.frame.stamp, frame))
