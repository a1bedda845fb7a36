"""From a list of primitives to one mesh, in sketch units."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from datasets_etcap.assets.primitives.primitive import STEPS_PER_UNIT, Primitive
from datasets_etcap.assets.primitives.shapes import SHAPES, Solid, cross, unit

MAX_TRIANGLES = 50_000


class Tessellation(NamedTuple):
    mesh: Solid  # with unit normals, and no face without area
    face_primitives: np.ndarray  # (F,): the primitive that each face belongs to
    vertex_starts: np.ndarray  # (P + 1,): each primitive's first vertex; its copies follow one another
    bounds: np.ndarray


@lru_cache(maxsize=512)
def rotation(axis: int, degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[a, a], matrix[a, b], matrix[b, a], matrix[b, b] = cos, -sin, sin, cos
    return matrix


def _placed(primitive: Primitive) -> Solid:
    vertices, normals, uv, faces = SHAPES[primitive.shape](
        *(size / STEPS_PER_UNIT for size in primitive.dimensions)
    )
    if primitive.turn:
        x, y, z = (rotation(axis, degrees) for axis, degrees in enumerate(primitive.turn))
        turn = (x @ y @ z).T
        vertices, normals = vertices @ turn, normals @ turn
    places = np.array([primitive.place], dtype=float)
    for start in range(0, len(primitive.rows), 4):
        count, *step = primitive.rows[start : start + 4]
        places = (places[:, None] + (np.arange(count)[:, None] - (count - 1) / 2) * step).reshape(-1, 3)
    vertices = vertices + places[:, None] / STEPS_PER_UNIT  # (copies, V, 3)
    if primitive.copies == 1:
        return Solid(vertices[0], normals, uv, faces)

    normals, windings = normals[None].repeat(len(places), axis=0), [faces] * len(places)
    if primitive.ring:
        count, axis = primitive.ring
        turns = [rotation(axis, 360 * index / count).T for index in range(count)]
        vertices, normals = (
            np.concatenate([array @ turn for turn in turns]) for array in (vertices, normals)
        )
        windings *= count
    for axis in primitive.mirror:
        flip = [-1 if other == axis else 1 for other in range(3)]
        vertices, normals = (np.concatenate([array, array * flip]) for array in (vertices, normals))
        windings += [winding[:, ::-1] for winding in windings]
    faces = np.array(windings) + len(uv) * np.arange(len(windings))[:, None, None]
    return Solid(
        vertices.reshape(-1, 3),
        normals.reshape(-1, 3),
        np.concatenate([uv] * len(windings)),
        faces.reshape(-1, 3),
    )


@lru_cache(maxsize=64)
def tessellate(primitives: tuple[Primitive, ...]) -> Tessellation:
    meshes, triangles = [], 0
    for primitive in primitives:
        meshes.append(_placed(primitive))
        triangles += len(meshes[-1].faces)
        if triangles > MAX_TRIANGLES:
            raise ValueError(f"it has more than {MAX_TRIANGLES:,} triangles")
    vertices, normals, uv, faces = (np.concatenate(arrays) for arrays in zip(*meshes, strict=True))
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    owners = np.arange(len(meshes)).repeat([len(mesh.faces) for mesh in meshes])
    faces = faces + starts[owners, None]
    a, b, c = vertices.take(faces.T, axis=0)
    has_area = np.abs(cross(b - a, c - a)) @ np.ones(3) > 1e-7
    normals[np.abs(normals) @ np.ones(3) < 1e-9] = (0, 0, 1)  # at a sharp tip
    bounds = np.array([vertices.min(axis=0), vertices.max(axis=0)])
    return Tessellation(Solid(vertices, unit(normals), uv, faces[has_area]), owners[has_area], starts, bounds)
