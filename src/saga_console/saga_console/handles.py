"""The handles by which one page drags the hand and the body. Other pages do not have them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from viser import ClientHandle, TransformControlsEvent, TransformControlsHandle

from saga_console.figure import place
from saga_console.guiding import Guide
from saga_core import poses
from saga_core.poses import Pose

_GHOST = (120, 200, 255)


class Handles:
    """Arrows shift the hand along level axes, however it is tilted, and rings turn it.

    `post` runs a function on the thread that owns the guide.
    """

    def __init__(self, page: ClientHandle, guide: Guide, post: Callable[[Callable[[], None]], None]) -> None:
        self._guide, add = guide, partial(page.scene.add_transform_controls, depth_test=False, line_width=4.0)
        self._shift = add("/hand", scale=0.24, disable_rotations=True)
        self._turn = add("/hand/turn", scale=0.46, disable_axes=True, disable_sliders=True, opacity=0.6)
        self._stance = add("/stance", scale=0.35, active_axes=(True, True, False))
        for name, z in (("jaw", -0.035), ("finger", 0.035)):
            page.scene.add_box(f"/hand/turn/{name}", _GHOST, (0.11, 0.04, 0.008), opacity=0.6, position=(-0.03, 0, z))
        self._level = poses.from_euler((0, 0, 0), yaw=poses.heading(guide.fixed_from_body))
        place(self._stance, poses.from_parts(guide.fixed_from_body[:3, 3], self._level[:3, :3]))
        self.show()

        async def dragged(event: TransformControlsEvent) -> None:
            post(partial(self._follow, event.target))

        for handle in (self._shift, self._turn, self._stance):
            handle.on_update(dragged)

    def show(self) -> None:
        """Put the hand's handles where the guide has its target."""
        hand = self._guide.fixed_from_hand
        shift = poses.from_parts(hand[:3, 3], self._level[:3, :3])
        place(self._shift, shift)
        place(self._turn, poses.invert(shift) @ hand)

    def remove(self) -> None:
        self._shift.remove()
        self._stance.remove()

    def _follow(self, handle: TransformControlsHandle) -> None:
        guide = self._guide
        if not np.isfinite([*handle.position, *handle.wxyz]).all():
            return
        if handle is self._stance:
            guide.send_body(_pose_of(handle))
        else:
            turned = self._level @ _pose_of(self._turn)
            guide.fixed_from_hand = poses.from_parts(self._shift.position, turned[:3, :3])


def _pose_of(handle: TransformControlsHandle) -> Pose:
    return poses.from_wxyz(handle.position, handle.wxyz)
