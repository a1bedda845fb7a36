"""Letting objects fall on a base, in MuJoCo, until they rest."""

from collections.abc import Sequence

import mujoco
import numpy as np

from datasets_etcap.simulator.scene import SceneObject

MAX_PENETRATION = 0.002  # metres, between convex pieces at rest

_TIME_STEP = 0.004
_MAX_SECONDS = 5.0
_STEPS_PER_CHECK = 20
# At rest, no corner of an object's box moves this far between checks: 2.5 mm/s.
_REST_DISTANCE = 0.0002
# Drag, per second. It stands in for rolling resistance, without which a can would roll for ever.
_LINEAR_DRAG = 1.0
_ANGULAR_DRAG = 8.0
_ADDED_INERTIA = 0.0005  # kg m²
_MIN_THICKNESS = 0.001


def settle(base: SceneObject, falling: Sequence[SceneObject]) -> list[SceneObject] | None:
    """Where `falling` come to rest around the fixed `base`, on a floor at z = 0.

    None if something still moves after five seconds, or ends wedged into something else.
    """
    model = _build_model(base, falling)
    data = mujoco.MjData(model)
    reach = np.array([np.abs(item.asset.bounds()).max(axis=0) for item in falling]).reshape(-1, 3)
    radii = np.linalg.norm(reach, axis=1)
    poses = data.qpos.reshape(-1, 7)  # a view: position, then quaternion
    calm_checks = 0
    for _ in range(round(_MAX_SECONDS / _TIME_STEP / _STEPS_PER_CHECK)):
        before = poses.copy()
        mujoco.mj_step(model, data, _STEPS_PER_CHECK)
        change = poses - before
        moved = np.linalg.norm(change[:, :3], axis=1) + 2 * radii * np.linalg.norm(change[:, 3:], axis=1)
        # Twice in a row, since an object that rocks is also still for a moment.
        calm_checks = calm_checks + 1 if (moved < _REST_DISTANCE).all() else 0
        if calm_checks == 2:
            break
    if calm_checks < 2 or data.warning.number.any() or _penetration(model, data.qpos) > MAX_PENETRATION:
        return None
    return [
        SceneObject(item.asset, (x, y, z), (w, i, j, k))
        for item, (x, y, z, w, i, j, k) in zip(falling, poses.round(6).tolist(), strict=True)
    ]


def _penetration(model: mujoco.MjModel, poses: np.ndarray) -> float:
    awake = mujoco.MjData(model)  # sleeping objects report no contacts
    awake.qpos[:] = poses
    mujoco.mj_fwdPosition(model, awake)
    return -float(awake.contact.dist.min(initial=0.0))


def _build_model(base: SceneObject, falling: Sequence[SceneObject]) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.option.timestep = _TIME_STEP
    # Contacts are found a step ahead, or a falling knife would pass through a thin shelf.
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SPECULATIVE
    # An object that has stopped costs nothing until another touches it.
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    spec.option.sleep_tolerance = 0.001
    # With the default, soft friction, an object on a slope creeps for ever.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10.0
    spec.default.geom.solref = (2 * _TIME_STEP, 1.0)  # the stiffest contact that is stable
    spec.default.geom.friction = (0.6, 0.0, 0.0)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for item in (base, *falling):
        body = spec.worldbody.add_body(pos=item.position, quat=item.quaternion)
        if item is not base:
            body.add_freejoint()
        for piece in item.asset.convex_pieces():
            mesh = spec.add_mesh(name=str(len(spec.meshes)), uservert=_solid(piece).ravel())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)
    model = spec.compile()

    # Equal masses: contacts are springs, so a heavy object would press a light one into its support.
    bodies = slice(2, None)
    model.body_inertia[bodies] /= model.body_mass[bodies, None]
    model.body_mass[bodies] = 1.0
    damping = model.dof_damping.reshape(-1, 6)
    damping[:, :3] = _LINEAR_DRAG
    damping[:, 3:] = _ANGULAR_DRAG * (model.body_inertia[bodies].mean(axis=1, keepdims=True) + _ADDED_INERTIA)
    # A knife has almost no inertia about its length, and would chatter without a little more.
    model.dof_armature.reshape(-1, 6)[:, 3:] = _ADDED_INERTIA
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def _solid(points: np.ndarray) -> np.ndarray:
    """The points, thickened where they are flat: MuJoCo refuses a hull without volume."""
    points = np.asarray(points, dtype=float)
    centred = points - points.mean(axis=0)
    for axis in np.linalg.eigh(centred.T @ centred).eigenvectors.T:
        if np.ptp(centred @ axis) < _MIN_THICKNESS / 2:
            points = np.concatenate([points + side * _MIN_THICKNESS / 2 * axis for side in (-1, 1)])
    return points
