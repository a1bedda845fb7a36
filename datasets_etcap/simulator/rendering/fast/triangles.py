"""A scene's objects, after any walls, as one table of triangles, in the world's frame."""

from typing import NamedTuple

import numpy as np

from datasets_etcap.assets.asset import Surface
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.rendering.fast.lanes import WIDTH
from datasets_etcap.simulator.rendering.shell import shell_geometry
from datasets_etcap.simulator.scene import Scene

# A face's tag holds its segmentation label, whether its back can be seen, and the index of its surface.
LABEL_MASK = 0xFF
TWO_SIDED = 0x100
SURFACE_SHIFT = 9
VERTEX_FIELDS = 8
MAX_TRIANGLES = 1 << 24


class Triangles(NamedTuple):
    vertices: np.ndarray  # (V, 8) float32: position, u, normal, v
    faces: np.ndarray  # (F, 4) int32: three vertices and a tag; padded with empty faces to fill the lanes


def collect_triangles(scene: Scene) -> tuple[Triangles, list[Surface]]:
    """Compiled code checks no index, so every one is checked here."""
    if len(scene.objects) > LABEL_MASK:
        raise InputError(f"scene: has {len(scene.objects)} objects, and a segmentation holds {LABEL_MASK}")
    placed = [
        (label, item.asset.geometry(), item.rotation, item.position)
        for label, item in enumerate(scene.objects, start=1)
    ]
    if scene.interior is not None:
        placed.insert(0, (0, shell_geometry(scene.interior), np.eye(3), (0.0, 0.0, 0.0)))
    geometries = [geometry for _, geometry, _, _ in placed]
    n_faces = sum(len(geometry.faces) for geometry in geometries)
    if n_faces > MAX_TRIANGLES:
        raise InputError(f"scene: has {n_faces:,} triangles, and the renderer takes {MAX_TRIANGLES:,}")
    vertices = np.zeros(
        (sum(len(geometry.vertices) for geometry in geometries) + 1, VERTEX_FIELDS), np.float32
    )
    faces = np.zeros((n_faces // WIDTH * WIDTH + WIDTH, 4), np.int32)
    surfaces: list[Surface] = []
    first_vertex = first_face = 0
    for label, geometry, turn, position in placed:
        for indices, table in (
            (geometry.faces, geometry.vertices),
            (geometry.face_surfaces, geometry.surfaces),
        ):
            if indices.size and not 0 <= indices.min() <= indices.max() < len(table):
                name = scene.objects[label - 1].asset.id
                raise InputError(f"{name}: a face names a vertex or a surface that does not exist")
        own_vertices = vertices[first_vertex : first_vertex + len(geometry.vertices)]
        rotation = turn.astype(np.float32)
        own_vertices.T[0:3] = rotation @ geometry.vertices.T + np.array(position, np.float32)[:, None]
        own_vertices.T[4:7] = rotation @ geometry.normals.T
        own_vertices[:, 3], own_vertices[:, 7] = geometry.uv.T
        own_faces = faces[first_face : first_face + len(geometry.faces)]
        own_faces[:, 0], own_faces[:, 1], own_faces[:, 2] = (geometry.faces + first_vertex).T
        flags = label if geometry.closed else label | TWO_SIDED
        own_faces[:, 3] = (geometry.face_surfaces + len(surfaces)) << SURFACE_SHIFT | flags
        surfaces += geometry.surfaces
        first_vertex += len(own_vertices)
        first_face += len(own_faces)
    return Triangles(vertices, faces), surfaces
