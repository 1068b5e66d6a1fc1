"""One question about one image or RGB-D frame, with no robot: the answer and, with depth, a plan for a free hand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from saga_core import poses
from saga_core.arrays import Array
from saga_core.cameras import Frame
from saga_core.chunks import STEP_SEC
from saga_core.robot import Snapshot
from saga_fsd.answers import Answer, Query
from saga_fsd.drawing import draw_answer, draw_move, draw_plan
from saga_fsd.geometric import GeometricReasoner
from saga_fsd.instructions import read_instruction
from saga_fsd.moves import Move
from saga_fsd.planner import Plan, plan_move
from saga_fsd.served import ServedReasoner
from saga_fsd.sight import NoPlan, Sight, levelled


@dataclass(frozen=True, eq=False)
class Advice:
    """`refusal` says why there is no plan although there was depth."""

    reasoner: str
    answer: Answer
    picture: Array
    move: Move | None = None
    sight: Sight | None = None
    plan: Plan | None = None
    refusal: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The path is in the camera's optical frame."""
        data = {"reasoner": self.reasoner, **self.answer.to_dict()}
        if self.move:
            data |= {"pick": self.move.pick.round(2).tolist(), "place": self.move.place.round(2).tolist()}
        if self.plan and self.sight:
            hands = poses.invert(self.sight.frame.fixed_from_camera) @ self.plan.hands
            data["path"] = [
                {
                    "time": round(index * STEP_SEC, 3),
                    "leg": leg,
                    "position": hand[:3, 3].round(4).tolist(),
                    "xyzw": poses.to_xyzw(hand).round(5).tolist(),
                    "gripper_closed": action.gripper_closed,
                }
                for index, (hand, leg, action) in enumerate(zip(hands, self.plan.legs, self.plan.actions, strict=True))
            ]
        return {**data, "message": self.refusal} if self.refusal else data

    def __str__(self) -> str:
        lines = [f"reasoner: {self.reasoner}", str(self.answer)]
        if self.plan:
            seconds, width = (len(self.plan.actions) - 1) * STEP_SEC, self.plan.grasp.width
            lines.append(f"plan: {seconds:.1f} s, with a grasp {100 * width:.1f} cm wide")
        return "\n".join([*lines, f"no plan: {self.refusal}"] if self.refusal else lines)


def consult(view: Frame | Array, instruction: str, query: Query | None, served: ServedReasoner | None) -> Advice:
    """With a `query` only that is asked, and nothing is planned. Without `served`, the view must be a frame."""
    image = view.color if isinstance(view, Frame) else view
    assert image is not None
    sight = Sight.of(Snapshot((levelled(view),))) if isinstance(view, Frame) and not (served and query) else None
    if served:
        name, result = (
            served.name,
            served.answer(image, instruction, query) if query else served.move_in(image, instruction),
        )
    else:
        assert sight is not None
        read_instruction(instruction)  # Refuses before the encoder loads.
        from saga_grounding.grounder import Grounder

        reasoner = GeometricReasoner.in_process(Grounder(), Snapshot((sight.frame,)))
        name, result = (
            reasoner.name,
            reasoner.answer(sight, instruction, query) if query else reasoner.move(sight, instruction),
        )
    if isinstance(result, Answer):
        return Advice(name, result, draw_answer(image, result, query == "trace"))
    advice = Advice(name, result.answers[-1], draw_move(image, result), result, sight)
    if sight is None:
        return advice
    try:
        plan = plan_move(sight, result)
    except NoPlan as refusal:
        return replace(advice, refusal=str(refusal))
    return replace(advice, plan=plan, picture=np.hstack([advice.picture, draw_plan(image, sight, plan)]))
