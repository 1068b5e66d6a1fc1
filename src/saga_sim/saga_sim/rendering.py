"""Pictures of a MuJoCo model from any pinhole camera, and what a real depth sensor makes of them."""

import functools
from typing import Any

import cv2
import mujoco
import numpy as np

from saga_core.arrays import Array, Floats
from saga_core.cameras import NEAR_MM, Intrinsics
from saga_core.poses import Pose

_NEAR_M, _FAR_M = 0.02, 12.0
_BANK = 1024


@functools.cache
def _gl_context() -> Any:
    return mujoco.GLContext(1, 1)


class Renderer:
    """Renders images of up to 640x480. All renderers of a process share one OpenGL context, and so one thread."""

    def __init__(self, model: Any, data: Any) -> None:
        _gl_context().make_current()
        self._model, self._data = model, data
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 10)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._options, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR

    def render(
        self, world_from_camera: Pose, intrinsics: Intrinsics, size: tuple[int, int], shaded: bool
    ) -> tuple[Array, Floats]:
        """RGB and exact depth in metres. Unless `shaded`, the colours only number the shapes, which is quicker."""
        scene, (width, height) = self._scene, size
        category = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(self._model, self._data, self._options, None, self._camera, category, scene)
        for eye in scene.camera:
            eye.pos, eye.forward, eye.up = world_from_camera[:3, 3], world_from_camera[:3, 2], -world_from_camera[:3, 1]
            eye.frustum_near, eye.frustum_far = _NEAR_M, _FAR_M
            eye.frustum_top = _NEAR_M * (intrinsics.cy + 0.5) / intrinsics.fy
            eye.frustum_bottom = eye.frustum_top - _NEAR_M * height / intrinsics.fy
            eye.frustum_width = _NEAR_M * width / 2 / intrinsics.fx
            eye.frustum_center = _NEAR_M * (width / 2 - intrinsics.cx - 0.5) / intrinsics.fx
        scene.lights[0].dir = world_from_camera[:3, 2]
        scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = not shaded
        viewport = mujoco.MjrRect(0, 0, width, height)
        color, depth = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        mujoco.mjr_render(viewport, scene, self._context)
        mujoco.mjr_readPixels(color, depth, viewport, self._context)
        return color[::-1], _NEAR_M * _FAR_M / (_NEAR_M + depth[::-1] * (_FAR_M - _NEAR_M))

    def mask(self, unshaded: Array, name: str) -> Array:
        """(H, W) pixels that show a prop or one of its labelled parts, in the image just rendered without shading."""
        shapes = self._scene.geoms[: self._scene.ngeom]
        ids = [shape.segid + 1 for shape in shapes if self._model.geom(shape.objid).name.startswith(f"{name}/")]
        return np.isin(unshaded @ np.array([1, 2**8, 2**16], np.int32), ids)


@functools.cache
def _noise_banks() -> tuple[Floats, Floats]:
    """Unit noise by the pixel and in patches. Frames take a random window of each, which is quicker than drawing."""
    rng = np.random.default_rng(0)
    patches = cv2.resize(rng.standard_normal((64, 64), np.float32), (_BANK, _BANK), interpolation=cv2.INTER_CUBIC)
    return rng.standard_normal((_BANK, _BANK), np.float32), np.asarray(patches / patches.std())


def sensed_depth(depth_m: Floats, rng: np.random.Generator, stereo: bool) -> Array:
    """Millimetres with noise that grows with distance, and holes: in patches, in specks and at depth edges.

    The stereo cameras on the body have 5 mm of noise at 1 m and lose a fifth of their pixels; the hand's sensor has
    2.5 mm and loses a fifteenth.
    """
    height, width = depth_m.shape
    stride = max(1, 640 // width)

    def window(bank: Floats, step: int = 1) -> Floats:
        top, left = rng.integers(_BANK - 640, size=2)
        return bank[top::step, left::step][:height, :width]

    specks, patches = _noise_banks()
    sigma_mm = 1 + 4 * depth_m * depth_m if stereo else 1.5 + depth_m
    depth_mm = depth_m * 1000 + sigma_mm * window(specks)
    edges = cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0.03 * stride * depth_m
    holes = edges | (window(patches, stride) > (1.0 if stereo else 1.7)) | (window(specks) > 2.0)
    depth_mm[holes | (depth_mm < NEAR_MM)] = 0
    return np.asarray(depth_mm.astype(np.uint16))
