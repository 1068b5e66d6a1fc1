"""Pictures of answers and plans, on the image that they are about."""

import cv2
import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_fsd import claw
from saga_fsd.answers import Answer
from saga_fsd.moves import Move
from saga_fsd.planner import Plan
from saga_fsd.sight import Sight

RED, BLUE, WHITE, GREEN, YELLOW = (235, 30, 30), (30, 60, 255), (255, 255, 255), (20, 220, 90), (255, 210, 0)


def draw_trace(image: Array, trace: Floats) -> Array:
    """From a red circle to a blue diamond, as VABench's judge expects it."""
    picture, points, radius = image.copy(), trace.round().astype(np.int32), max(image.shape) // 90 + 2
    for start, end, color in zip(points, points[1:], np.linspace(RED, BLUE, len(points)).tolist(), strict=False):
        cv2.line(picture, start.tolist(), end.tolist(), color, radius // 3 + 1, cv2.LINE_AA)
    cv2.circle(picture, points[0].tolist(), radius, RED, -1, cv2.LINE_AA)
    cv2.fillConvexPoly(picture, points[-1] + radius * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)], np.int32), BLUE)
    return picture


def draw_answer(image: Array, answer: Answer, is_trace: bool) -> Array:
    """The graph's things in white, and the marks."""
    picture = image.copy()
    for name, box, color in [*((e.name, e.box, WHITE) for e in answer.entities), *(("", b, RED) for b in answer.boxes)]:
        left, top, right, bottom = box.round().astype(int).tolist()
        cv2.rectangle(picture, (left, top), (right, bottom), color, 1)
        cv2.putText(picture, name, (left, max(top - 4, 12)), cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, 1, cv2.LINE_AA)
    if is_trace and len(answer.points):
        return draw_trace(picture, answer.points)
    for point in answer.points.round().astype(int).tolist():
        cv2.circle(picture, point, 4, RED, -1, cv2.LINE_AA)
    return picture


def draw_move(image: Array, move: Move) -> Array:
    for answer in move.answers:
        image = draw_answer(image, answer, is_trace=len(move.via) > 0)
    return image


def draw_plan(image: Array, sight: Sight, plan: Plan) -> Array:
    """The thing at both ends and its path in green, with white lines down to the cloud; the claw in yellow."""
    picture, thing = image.copy(), plan.thing
    holding = plan.hands[[action.gripper_closed for action in plan.actions]]
    moved = holding @ poses.invert(holding[0])
    shut = claw.shape(claw.opening_for(plan.grasp.width))
    for index in (0, -1):
        _dots(picture, sight, poses.transform(moved[index], thing.points), GREEN)
        _dots(picture, sight, poses.transform(holding[index], shut), YELLOW)
    path = (moved @ np.r_[thing.base, 1])[:, :3]
    ground = np.c_[path[:, :2], thing.others.at(path)]
    cv2.polylines(picture, list(_pixels(sight, np.stack([path, ground], axis=1))), False, WHITE, 1, cv2.LINE_AA)
    cv2.polylines(picture, [_pixels(sight, path)], False, GREEN, 2, cv2.LINE_AA)
    return picture


def _pixels(sight: Sight, points: Floats) -> Array:
    return np.asarray(sight.pixels(points).clip(-1e4, 1e4).round().astype(np.int32))


def _dots(picture: Array, sight: Sight, points: Floats, color: tuple[int, int, int]) -> None:
    pixels = _pixels(sight, points)
    u, v = pixels[((pixels >= 0) & (pixels < sight.size)).all(axis=1)].T
    picture[v, u] = color
