"""Letting objects fall on a base, in MuJoCo, until they rest."""

import itertools
from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from datasets_etcap.simulator.scene import SceneObject

MAX_PENETRATION = 0.002  # metres, between convex pieces at rest

_TIME_STEP = 0.004
_MAX_SECONDS = 5.0
_STEPS_PER_CHECK = 20
# At rest, no corner of an object's box moves this far between checks: 2.5 mm/s.
_REST_DISTANCE = 0.0002
_MAX_DRIFT = 0.001
_RELEASES = 4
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
    radii = np.array([np.linalg.norm(np.abs(item.asset.bounds()).max(axis=0)) for item in falling])
    poses = model.qpos0.reshape(-1, 7)  # position, then quaternion
    # Something barely balanced can seem still, so poses count only if they hold when let go again.
    for _ in range(_RELEASES):
        after = _run_until_still(model, poses, radii)
        if after is None:
            return None
        if _movement(poses, after, radii) < _MAX_DRIFT and _penetration(model, poses) <= MAX_PENETRATION:
            return [
                SceneObject(item.asset, (x, y, z), (w, i, j, k))
                for item, (x, y, z, w, i, j, k) in zip(falling, poses.tolist(), strict=True)
            ]
        poses = after.round(6)
    return None


def visible_sinking(objects: Sequence[SceneObject]) -> float:
    """How far, at most, a vertex lies under the floor or inside another object's convex pieces, in metres.

    Pieces leave out small parts such as knobs, so this may be well above what `settle` allows.
    """
    vertices = [item.to_world(item.asset.geometry().vertices) for item in objects]
    depth = -min(points[:, 2].min() for points in vertices)
    for (points, _), (_, item) in itertools.permutations(zip(vertices, objects, strict=True), 2):
        nearby = _in_box((points - item.position) @ item.rotation, item.asset.bounds())
        for piece in item.asset.convex_pieces() if len(nearby) else ():
            if len(suspects := _in_box(nearby, piece)):
                planes = ConvexHull(_solid(piece), qhull_options="QJ").equations
                depth = max(depth, -(suspects @ planes[:, :3].T + planes[:, 3]).max(axis=1).min())
    return float(depth)


def _in_box(points: np.ndarray, around: np.ndarray) -> np.ndarray:
    return points[((points > around.min(axis=0)) & (points < around.max(axis=0))).all(axis=1)]


def _run_until_still(model: mujoco.MjModel, start: np.ndarray, radii: np.ndarray) -> np.ndarray | None:
    data = mujoco.MjData(model)
    data.qpos[:] = start.ravel()
    poses = data.qpos.reshape(-1, 7)
    was_still = False
    while data.time < _MAX_SECONDS and not data.warning.number.any():
        before = poses.copy()
        mujoco.mj_step(model, data, _STEPS_PER_CHECK)
        is_still = _movement(before, poses, radii) < _REST_DISTANCE
        if is_still and was_still:  # twice, since an object that rocks is also still for a moment
            return poses.copy()
        was_still = is_still
    return None


def _movement(before: np.ndarray, after: np.ndarray, radii: np.ndarray) -> float:
    """About the furthest that any point went, of objects that reach `radii` from their origins."""
    change = after - before
    distances = np.linalg.norm(change[:, :3], axis=1) + 2 * radii * np.linalg.norm(change[:, 3:], axis=1)
    return float(distances.max(initial=0.0))


def _penetration(model: mujoco.MjModel, poses: np.ndarray) -> float:
    awake = mujoco.MjData(model)  # sleeping objects report no contacts
    awake.qpos[:] = poses.ravel()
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
