"""The types of saga_core to the messages of saga_interfaces, and back. Messages are anyone's input, and are checked."""

import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from saga_interfaces import msg
from std_msgs.msg import Header

from saga_core.arrays import Floats
from saga_core.chunks import ACTION_SIZE, Chunk
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import ROLES, Click, Embedding, Prompt, Subtask
from saga_ros.transforms import set_pose, set_stamp, to_pose, to_seconds


def header(stamp: float, frame: str) -> Any:
    message = Header(frame_id=frame)
    set_stamp(message.stamp, stamp)
    return message


def from_chunk(chunk: Chunk, frame: str, simulation_only: bool = False) -> Any:
    return msg.ActionChunk(
        header=header(chunk.stamp, frame),
        goal_id=chunk.goal_id,
        step_sec=float(chunk.step_sec),
        simulation_only=simulation_only,
        vectors=_flat(chunk.vectors, "d"),
    )


def to_chunk(message: Any) -> Chunk:
    vectors = _rows(message.vectors, ACTION_SIZE, "a chunk's actions", Code.UNSAFE_MOTION)
    return Chunk(message.goal_id, to_seconds(message.header.stamp), message.step_sec, vectors)


def from_subtask(subtask: Subtask) -> Any:
    prompts = [
        msg.Prompt(role=role, camera=prompt.camera, u=_int32(prompt.u), v=_int32(prompt.v))
        if isinstance(prompt, Click)
        else msg.Prompt(role=role, text=str(prompt), embedding=_from_embedding(prompt))
        for role, prompt in subtask.roles.items()
    ]
    return msg.Subtask(prompts=prompts, motion=str(subtask.motion), motion_embedding=_from_embedding(subtask.motion))


def to_subtask(message: Any) -> Subtask:
    roles: dict[str, Prompt] = {}
    for prompt in message.prompts:
        described = _described(prompt.text, prompt.embedding)
        if prompt.role in roles or (prompt.camera and described):
            raise SagaError(f"role {prompt.role} is given twice; a role names one thing")
        roles[prompt.role] = Click(prompt.camera, prompt.u, prompt.v) if prompt.camera else described
    return Subtask(roles, _described(message.motion, message.motion_embedding))


def from_matches(matches: Mapping[str, Match]) -> list[Any]:
    return [
        msg.Match(
            role=role,
            prompt=match.prompt,
            found=bool(match.found),
            confidence=float(match.confidence),
            camera=match.camera,
            u=int(match.pixel[0]),
            v=int(match.pixel[1]),
            point=Point(**dict(zip("xyz", map(float, match.point), strict=True))),
        )
        for role, match in matches.items()
    ]


def to_matches(messages: Iterable[Any]) -> dict[str, Match]:
    return {
        m.role: Match(m.prompt, m.found, m.confidence, m.camera, (m.u, m.v), (m.point.x, m.point.y, m.point.z))
        for m in messages
    }


def from_scene(scene: GroundedScene, frame: str, goal_id: str = "") -> Any:
    return msg.GroundedScene(
        header=header(scene.stamp, frame),
        goal_id=goal_id,
        points=_flat(scene.points, "f"),
        heat=_flat(scene.heat, "f"),
        motion=_flat(scene.motion, "f"),
        encoder=scene.encoder,
        matches=from_matches(scene.matches),
    )


def to_scene(message: Any) -> GroundedScene:
    points, heat = _rows(message.points, 3, "a scene's points"), _rows(message.heat, len(ROLES), "a scene's heat")
    if len(points) != len(heat):
        raise SagaError(f"a scene has {len(points)} points but heat for {len(heat)}")
    stamp, motion = to_seconds(message.header.stamp), np.asarray(message.motion)
    return GroundedScene(stamp, points, heat, motion, message.encoder, to_matches(message.matches))


def heartbeat(stamp: float, frame: str, goal_id: str, avoid: Floats | None = None) -> Any:
    points = _flat(np.empty(0) if avoid is None else avoid, "f")
    return msg.Heartbeat(header=header(stamp, frame), goal_id=goal_id, avoid=points)


def to_avoid(message: Any) -> Floats:
    """(N, 3) points from a heartbeat."""
    points = _rows(message.avoid, 3, "the points to avoid", Code.UNSAFE_MOTION)
    if not np.isfinite(points).all():
        raise SagaError("a point to avoid is not finite", Code.UNSAFE_MOTION)
    return points


def driver_status(state: RobotState, frame: str, **fields: Any) -> Any:
    message = msg.DriverStatus(header=header(state.stamp, frame), gripper_open=float(state.gripper_open), **fields)
    set_pose(message.body, state.fixed_from_body)
    set_pose(message.hand, state.fixed_from_hand)
    return message


def to_state(status: Any) -> RobotState:
    """From a DriverStatus."""
    return RobotState(to_seconds(status.header.stamp), to_pose(status.body), to_pose(status.hand), status.gripper_open)


def from_error(error: SagaError | None) -> Any:
    return msg.Failure() if error is None else msg.Failure(code=int(error.code), message=str(error))


def to_error(message: Any) -> SagaError | None:
    """From a Failure, or anything else with a code and a message. A code that we do not know counts as a fault."""
    if message.code == Code.NONE:
        return None
    return SagaError(message.message, next((code for code in Code if code == message.code), Code.ROBOT_FAULT))


def _from_embedding(described: str | Embedding) -> Any:
    if isinstance(described, str):
        return msg.Embedding()
    return msg.Embedding(encoder=described.encoder, vector=array.array("f", described.vector))


def _described(text: str, embedding: Any) -> str | Embedding:
    return Embedding(text, embedding.encoder, tuple(embedding.vector)) if len(embedding.vector) else text


def _flat(values: Floats, typecode: str) -> Any:
    """rclpy takes an `array.array` as it is, and checks anything else number by number."""
    return array.array(typecode, np.asarray(values, dtype=typecode).tobytes())


def _rows(values: Any, width: int, what: str, code: Code = Code.BAD_REQUEST) -> Floats:
    if len(values) % width:
        raise SagaError(f"{what} take {width} numbers each, and {len(values)} is no multiple of that", code)
    return np.asarray(values).reshape(-1, width)


def _int32(pixel: int) -> int:
    if abs(pixel) >= 2**31:
        raise SagaError(f"{pixel} is outside any image")
    return pixel
