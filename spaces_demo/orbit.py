"""A scene and a flight as one GLB file, for the browser to orbit."""

import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.ndimage import maximum_filter
from trimesh.visual import TextureVisuals
from trimesh.visual.color import srgb_to_linear
from trimesh.visual.material import PBRMaterial

from datasets_etcap.assets.asset import Surface
from datasets_etcap.files import atomic_path
from datasets_etcap.simulator import Pose, Scene, SceneObject, camera_axes
from datasets_etcap.simulator.camera import field_of_view
from datasets_etcap.simulator.interior import strip_edge
from explore_and_tell.drawing.map import ACCENT, INK, PAPER

_Y_UP = trimesh.transformations.rotation_matrix(-math.pi / 2, (1, 0, 0))
_FLOOR = (150, 158, 170)
_CONE_LENGTH = 0.3
_PATH_RADIUS = 0.012
_PIVOT_REACH = 6.0  # beyond the grid
_ROOM_REACH = 2.6
_WALL_HEIGHT = 0.5  # low enough to see over


def save_orbit_model(path: Path, scene: Scene, poses: Sequence[Pose]) -> None:
    """Each view is a small pyramid that opens the way the camera looked; the start's is dark."""
    legs = [(start.position, end.position) for start, end in itertools.pairwise(poses)]
    route = [
        trimesh.creation.cylinder(_PATH_RADIUS, segment=leg, sections=8) for leg in legs if leg[0] != leg[1]
    ]
    cones = [_view_cone(pose, field_of_view(scene.focal_length)) for pose in poses]
    meshes = _ground(scene) | {"start": _painted(cones[:1], INK)}
    if len(poses) > 1:
        meshes["flight"] = _painted([*route, *cones[1:]], ACCENT)
    for index, item in enumerate(scene.objects):
        meshes |= {f"{item.category} {index}.{part}": mesh for part, mesh in enumerate(_surfaces(item))}

    meshes["pivot"] = _pivot(scene)

    model = trimesh.Scene()
    # The viewer begins at one distance, so a room is shrunk to fit.
    scale = 1.0 if scene.interior is None else _ROOM_REACH / max(scene.centre[:2])
    transform = _Y_UP @ trimesh.transformations.scale_matrix(scale)
    for name, mesh in meshes.items():
        model.add_geometry(mesh, node_name=name, geom_name=name, transform=transform)
    with atomic_path(path) as scratch:
        scratch.write_bytes(model.export(file_type="glb", include_normals=True))


def _ground(scene: Scene) -> dict[str, trimesh.Trimesh]:
    if scene.interior is None:
        floor = trimesh.creation.cylinder(math.hypot(*scene.extents[:2]) + 0.5, 0.02, sections=64)
        floor.apply_translation((*scene.centre[:2], scene.floor_height - 0.011))
        return {"floor": _painted([floor], _FLOOR)}
    air = scene.interior.headroom > 0
    return {
        "floor": _painted(_blocks(air, -0.021, -0.001), _FLOOR),
        "walls": _painted(_blocks(maximum_filter(air, 3) & ~air, 0.0, _WALL_HEIGHT), PAPER),
    }


def _blocks(strips: np.ndarray, bottom: float, top: float) -> list[trimesh.Trimesh]:
    """A box for each run of a room's strips."""
    x, y = np.nonzero(np.diff(strips, axis=1, prepend=False, append=False))
    return [
        trimesh.creation.box(
            bounds=[(strip_edge(row), strip_edge(start), bottom), (strip_edge(row + 1), strip_edge(end), top)]
        )
        for row, start, end in zip(x[::2], y[::2], y[1::2], strict=True)
    ]


def _surfaces(item: SceneObject) -> Iterator[trimesh.Trimesh]:
    geometry = item.asset.geometry()
    for index in np.unique(geometry.face_surfaces):
        used, faces = np.unique(geometry.faces[geometry.face_surfaces == index], return_inverse=True)
        yield trimesh.Trimesh(
            item.to_world(geometry.vertices[used]),
            faces.reshape(-1, 3),
            vertex_normals=geometry.normals[used] @ item.rotation.T,
            visual=TextureVisuals(geometry.uv[used], _material(geometry.surfaces[index])),
            process=False,
        )


def _pivot(scene: Scene) -> trimesh.Trimesh:
    """Viewers orbit the middle of a model's bounds. Two far specks keep it on the scene, wherever the flight went."""
    middle = np.array([*scene.centre[:2], scene.extents[2] / 2])
    specks = [middle + side * _PIVOT_REACH + 1e-4 * np.eye(3) for side in (-1, 1)]
    return trimesh.Trimesh(np.concatenate(specks), [(0, 1, 2), (3, 4, 5)], process=False)


def _view_cone(pose: Pose, lens: float) -> trimesh.Trimesh:
    right, up, forward = camera_axes(pose)
    half = math.tan(math.radians(lens / 2))
    rim = [forward + half * (x * right + y * up) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    corners = np.add(pose.position, _CONE_LENGTH * np.array([np.zeros(3), *rim]))
    return trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 1)])


def _painted(parts: list[trimesh.Trimesh], colour: tuple[int, int, int]) -> trimesh.Trimesh:
    mesh = trimesh.util.concatenate(parts)
    mesh.unmerge_vertices()  # for flat shading
    red, green, blue = (value / 255 for value in colour)
    mesh.visual = TextureVisuals(material=_material(Surface((red, green, blue), roughness=1.0)))
    return mesh


def _material(surface: Surface) -> PBRMaterial:
    return PBRMaterial(
        baseColorFactor=[*srgb_to_linear(np.array(surface.rgb, float)), 1.0],
        baseColorTexture=None if surface.texture is None else Image.fromarray(surface.texture),
        roughnessFactor=surface.roughness,
        metallicFactor=surface.metallic,
        doubleSided=True,
    )
