"""Builds the MuJoCo model of Spot in a layout.

The base is kinematic: six stiff servos carry the body, and the legs are only drawn. The gripper is a claw like the real
one: a fixed jaw whose pad lies 3 cm below the hand's axis, and a hooked finger that swings down onto it.
"""

from typing import Any

import mujoco
import numpy as np

from saga_core import poses
from saga_core.poses import Pose
from saga_sim.layouts import Layout, Prop
from saga_sim.shapes import Part
from saga_spot import kinematics

STEP_SEC = 0.005
SERVO_LAG_SEC = 0.04
"""Damping over stiffness in the base's and the arm's servos."""
SATURATION_RAD = 0.1
"""The error at which an arm servo gives all its torque. Stiffer ones ring at this step, and shake things loose."""
GRIP_NM = 5.5
JAW_TIP_M = 0.032
"""How far the tips reach beyond the hand's origin."""
JAW_PAD_M = 0.03

YELLOW, DARK = (0.95, 0.72, 0.1, 1), (0.12, 0.12, 0.13, 1)
HIDDEN_GROUP = 3
_BOX, _CAPSULE = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CAPSULE
_SLIDE, _HINGE = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE


def build(layout: Layout) -> Any:
    """The compiled model. Its first 13 joints and actuators are x, y, z, yaw, pitch, roll, the arm and the finger."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = STEP_SEC
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 100  # With softer friction, a thing creeps out of a still gripper within seconds.
    spec.default.geom.solref, spec.default.geom.solimp = (0.01, 1), (0.95, 0.99, 0.001, 0.5, 2)
    spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
    spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 10, 4, 1
    spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1.0, 0.02, 12.0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), group=HIDDEN_GROUP)
    _add_lights(spec, np.random.default_rng(layout.seed))
    _add_spot(spec)
    for prop in layout.props:
        _add_prop(spec, prop)
    return spec.compile()


def _add_lights(spec: Any, rng: np.random.Generator) -> None:
    warmth = 1 + rng.uniform(-0.07, 0.07) * np.array([1, 0, -1])
    spec.visual.headlight.ambient = warmth * rng.uniform(0.28, 0.45)
    spec.visual.headlight.diffuse, spec.visual.headlight.specular = warmth * rng.uniform(0.1, 0.25), (0, 0, 0)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=(*rng.uniform(-0.8, 0.8, 2), -1),
        diffuse=warmth * rng.uniform(0.35, 0.6),
        specular=(0.15, 0.15, 0.15),
        castshadow=False,
    )


def _placed(pose: Pose) -> dict[str, Any]:
    return {"pos": pose[:3, 3], "quat": poses.to_wxyz(pose)}


def _add_servo(spec: Any, body: Any, name: str, stiffness: float, effort: float, **joint: Any) -> None:
    body.add_joint(name=name, **joint)
    servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-effort, effort))
    servo.set_to_position(kp=stiffness, kv=stiffness * SERVO_LAG_SEC)


def _add_link(parent: Any, name: str, offset: tuple[float, float, float]) -> Any:
    return parent.add_body(name=name, pos=offset, gravcomp=1)


def _add_shape(body: Any, kind: Any, size: tuple[float, ...], rgba: tuple[float, ...] = DARK, **geom: Any) -> None:
    """Spot's parts collide with the world, and not with each other."""
    body.add_geom(type=kind, size=np.resize(size, 3), rgba=rgba, **{"contype": 0, "density": 500, **geom})


def _add_spot(spec: Any) -> None:
    body = _add_link(spec.worldbody, "body", (0, 0, 0))
    for index, axis in enumerate(np.eye(3)[[0, 1, 2, 2, 1, 0]]):
        _add_servo(spec, body, f"base_{index}", 2e5, 2e3, type=_SLIDE if index < 3 else _HINGE, axis=axis, armature=20)
    _add_shape(body, _BOX, (0.4, 0.11, 0.08), YELLOW, pos=(-0.025, 0, 0), mass=30)
    _add_shape(body, _BOX, (0.05, 0.05, 0.03), pos=(0.292, 0, 0.11))
    for x in (-0.298, 0.298):
        for y in (-0.166, 0.166):
            hip, knee, foot = (x, y, 0), (x - 0.2, y, -0.25), (x, y, 0.02 - kinematics.STANDING_HEIGHT_M)
            _add_shape(body, _CAPSULE, (0.04,), YELLOW, fromto=(*hip, *knee), conaffinity=0)
            _add_shape(body, _CAPSULE, (0.02,), fromto=(*knee, *foot), conaffinity=0)

    links = [body]
    for joint in kinematics.ARM:
        links.append(_add_link(links[-1], joint.name, joint.offset))
        armature = 0.3 if joint in kinematics.ARM[:3] else 0.05  # A heavier wrist swings on after the arm is stopped.
        hinge = {"axis": np.eye(3)[joint.axis], "range": joint.limits, "armature": armature}
        _add_servo(spec, links[-1], joint.name, joint.effort_nm / SATURATION_RAD, joint.effort_nm, **hinge)
    _, turret, upper_arm, forearm, elbow, pivot, wrist = links
    _add_shape(turret, _CAPSULE, (0.05,), fromto=(0, 0, -0.04, 0, 0, 0))
    _add_shape(upper_arm, _CAPSULE, (0.04,), YELLOW, fromto=(0, 0, 0, *kinematics.ARM[2].offset))
    _add_shape(forearm, _CAPSULE, (0.04,), YELLOW, fromto=(0.03, 0, 0.075, 0.3, 0, 0.075))
    _add_shape(elbow, _CAPSULE, (0.035,), fromto=(-0.1, 0, 0, 0, 0, 0))
    _add_shape(pivot, _CAPSULE, (0.035,), fromto=(0, -0.01, 0, 0, 0.01, 0))
    _add_claw(spec, wrist)


def _add_claw(spec: Any, wrist: Any) -> None:
    pad: dict[str, Any] = {"friction": (1.5, 0.02, 0.002), "condim": 6, "priority": 1}
    tip = kinematics.WRIST_FROM_HAND[0, 3] + JAW_TIP_M
    _add_shape(wrist, _BOX, (0.05, 0.04, 0.04), pos=(0.08, 0, 0))
    _add_shape(wrist, _BOX, (0.055, 0.028, 0.006), pos=(tip - 0.055, 0, -JAW_PAD_M - 0.006), **pad)
    finger = _add_link(wrist, "finger", kinematics.FINGER.offset)
    hinge = {
        "axis": (0, 1, 0),
        "range": kinematics.FINGER.limits,
        "armature": 0.03,
        "damping": GRIP_NM / kinematics.FINGER_SPEED_RPS,
    }
    _add_servo(spec, finger, kinematics.FINGER.name, 30, GRIP_NM, solref_limit=(0.01, 1), **hinge)
    for start, end in (((0, 0, 0.012), (0.06, 0, 0.018)), ((0.06, 0, 0.018), (0.104, 0, -0.04))):
        middle, (dx, _, dz) = np.add(start, end) / 2, np.subtract(end, start)
        pose = poses.from_euler(middle, pitch=np.arctan2(-dz, dx))
        _add_shape(finger, _BOX, (np.hypot(dx, dz) / 2, 0.025, 0.005), YELLOW, **_placed(pose), **pad)


def _add_prop(spec: Any, prop: Prop) -> None:
    body = spec.worldbody.add_body(name=prop.name, **_placed(prop.world_from_prop))
    solid = sum(part.solid for part in prop.parts)
    if prop.mass_kg is not None:
        if prop.slides_m is None:
            body.add_freejoint()
        else:
            body.add_joint(type=_SLIDE, axis=(1, 0, 0), range=prop.slides_m, frictionloss=6, damping=10, armature=1)
    for index, part in enumerate(prop.parts):
        geom = body.add_geom(
            name="/".join(filter(None, (prop.name, part.label, str(index)))),
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=_add_mesh(spec, f"{prop.name}/{index}", part),
            mass=(prop.mass_kg or 1.0) / solid if part.solid else 0,
            contype=int(part.solid),
            conaffinity=int(part.solid),
            condim=6,
            friction=(0.7, 0.005, 0.002),
            group=0 if part.visible else HIDDEN_GROUP,
        )
        if isinstance(part.paint, tuple):
            geom.rgba = (*np.divide(part.paint, 255), 1)
        else:
            geom.material = _add_texture(spec, geom.meshname, part.paint)


def _add_mesh(spec: Any, name: str, part: Part) -> str:
    mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL, maxhullvert=64)
    mesh.uservert, mesh.userface, mesh.usertexcoord = part.vertices.ravel(), part.faces.ravel(), part.uv.ravel()
    return name


def _add_texture(spec: Any, name: str, image: np.ndarray) -> str:
    height, width, _ = image.shape
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3)
    texture.data = image.tobytes()
    spec.add_material(name=name, specular=0.3).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name
