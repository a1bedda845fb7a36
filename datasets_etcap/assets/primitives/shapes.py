"""Each shape's triangles. Stored scenes depend on this file: changing its output needs a new format version.

Lengths are in sketch units, of which an object spans about a hundred. Every mesh is closed.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

_COSINE_OF_HARD_EDGE = 0.62  # a profile that bends by more than about 52° is not smoothed


class Solid(NamedTuple):
    vertices: np.ndarray
    normals: np.ndarray  # of any length
    uv: np.ndarray
    faces: np.ndarray  # some may have no area


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross` along the last axis, at a fraction of its overhead."""
    ahead, behind = (1, 2, 0), (2, 0, 1)
    return a.take(ahead, -1) * b.take(behind, -1) - a.take(behind, -1) * b.take(ahead, -1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-12)


def _segments(radius: float) -> int:
    return 6 if radius < 2 else 8 if radius < 5 else 12 if radius < 14 else 16 if radius < 34 else 24


@lru_cache(maxsize=64)
def _ring(segments: int, power: float = 2) -> np.ndarray:
    """(segments + 1, 2): a unit circle, squarer for a higher power. The last point repeats the first."""
    angles = 2 * np.pi * (np.arange(segments + 1) % segments) / segments
    circle = np.round(np.stack([np.cos(angles), np.sin(angles)], axis=1), 12)
    return np.sign(circle) * np.abs(circle) ** (2 / max(power, 1))


@lru_cache(maxsize=256)
def _grid(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), np.tile(np.linspace(0, 1, columns), rows)


def _skin(rings: np.ndarray, v: np.ndarray) -> Solid:
    """The surface through (rows, columns, 3) closed rings. A ring given twice makes a hard edge."""
    rows, columns, _ = rings.shape
    quads = cross(rings[:-1, 1:] - rings[1:, :-1], rings[1:, 1:] - rings[:-1, :-1])
    around = np.concatenate([quads[:, -1:], quads, quads[:, :1]], axis=1)
    around = around[:, 1:] + around[:, :-1]
    normals = np.zeros_like(rings)
    normals[:-1] = around
    normals[1:] += around
    faces, u = _grid(rows, columns)
    return Solid(rings.reshape(-1, 3), normals.reshape(-1, 3), np.column_stack([u, v.repeat(columns)]), faces)


def _capped_skin(rings: np.ndarray, centres: np.ndarray) -> Solid:
    rings = rings[[0, 0, *range(len(rings)), -1, -1]]
    rings[0], rings[-1] = centres[0], centres[-1]
    return _skin(rings, np.arange(len(rings)) / len(rings))


@cache
def _cube() -> Solid:
    normals = np.array([[0, -1, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]], dtype=float)
    ups = np.array([[0, 0, 1]] * 4 + [[0, 1, 0]] * 2, dtype=float)
    uv = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], dtype=float)
    corners = normals[:, None] + (2 * uv - 1) @ np.stack([cross(ups, normals), ups], axis=1)
    faces = (4 * np.arange(6)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return Solid(corners.reshape(-1, 3), normals.repeat(4, axis=0), np.tile(uv, (6, 1)), faces)


@cache
def _rounded_cube(steps: int) -> Solid:
    """The corner that each vertex belongs to, and its direction from there."""
    quarter = np.arange(steps + 1) / steps * np.pi / 2
    longitude = np.concatenate([quarter + turn * np.pi / 2 for turn in range(4)] + [[0]])
    latitude = np.concatenate([quarter - np.pi / 2, quarter])[:, None]
    flat = np.cos(latitude)
    normals = np.stack(
        np.broadcast_arrays(flat * np.cos(longitude), flat * np.sin(longitude), np.sin(latitude)), -1
    )
    corners = np.ones_like(normals)
    corners[..., :2] = [*np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], steps + 1, axis=0), [1, 1]]
    corners[: steps + 1, :, 2] = -1
    rows, columns, _ = normals.shape
    a, b, c, d = np.arange(4) * (steps + 1)
    lid = np.array([[a, b, c], [a, c, d]])
    faces = np.concatenate([_grid(rows, columns)[0], lid[:, ::-1], lid + (rows - 1) * columns])
    return Solid(corners.reshape(-1, 3), np.round(normals, 12).reshape(-1, 3), np.empty(0), faces)


def box(
    width: float, depth: float, height: float, radius: float = 0, top_x: float = 100, top_y: float = 100
) -> Solid:
    """Standing on the origin, with edges rounded by `radius` and the top scaled to a percentage of the bottom."""
    half = np.array([width, depth, height]) / 2
    if radius > 0:
        radius = min(radius, 0.49 * min(width, depth, height))
        corners, normals, _, faces = _rounded_cube(1 if radius < 3 else 2)
        vertices = corners * (half - radius) + normals * radius
        thinnest = int(half.argmin())
        uv = (vertices / (2 * half) + 0.5)[:, [axis for axis in range(3) if axis != thinnest]]
    else:
        corners, normals, uv, faces = _cube()
        vertices = corners * half
    vertices[:, 2] += half[2]
    if (top_x, top_y) != (100, 100):
        slope = (np.array([top_x, top_y]) / 100 - 1) / height
        stretch = 1 + vertices[:, 2:] * slope
        level = normals[:, :2] / np.maximum(stretch, 1e-6)
        normals = np.column_stack([level, normals[:, 2] - (level * vertices[:, :2] * slope).sum(axis=1)])
        vertices[:, :2] *= stretch
    return Solid(vertices, normals, uv, faces)


def lathe(depth: float, power: float, *profile: float) -> Solid:
    """(radius, z) pairs turned about z and closed at the axis: up the outside, then down any inside.

    `depth` is the y extent as a percentage of the x extent; `power` is 2 for round, and more for squarer.
    """
    points = [complex(radius, z) for radius, z in zip(profile[::2], profile[1::2], strict=True)]
    path = [1j * points[0].imag, *points, 1j * points[-1].imag]
    path = [point for point, before in zip(path, [None, *path], strict=False) if point != before]
    rows = [path[0]]
    for before, point, after in zip(path, path[1:], path[2:], strict=False):
        bend = (after - point) / (point - before)
        rows += [point] * (1 if bend.real / abs(bend) > _COSINE_OF_HARD_EDGE else 2)
    section = np.array([*rows, path[-1]])
    radii, heights = section.real, section.imag
    ring = _ring(_segments(radii.max()), power) * (1, depth / 100)
    rings = np.empty((len(section), len(ring), 3))
    rings[..., :2] = radii[:, None, None] * ring
    rings[..., 2] = heights[:, None]
    return _skin(rings, (heights - heights.min()) / max(heights.max() - heights.min(), 1e-9))


def cylinder(radius: float, height: float, top_radius: float) -> Solid:
    """Centred on the origin, along z; a cone if the radii differ. A disc wears its texture on its faces."""
    mesh = lathe(100, 2, radius, -height / 2, top_radius, height / 2)
    return mesh._replace(uv=mesh.vertices[:, :2] / (2 * radius) + 0.5) if height < radius / 2 else mesh


@cache
def _sphere(segments: int) -> Solid:
    meridian = _ring(segments)[: segments // 2 + 1]
    rings = np.empty((len(meridian), segments + 1, 3))
    rings[..., :2] = meridian[:, 1, None, None] * _ring(segments)
    rings[..., 2] = -meridian[:, :1]
    return _skin(rings, np.linspace(0, 1, len(meridian)))


def ellipsoid(x: float, y: float, z: float) -> Solid:
    """Centred on the origin, with these radii."""
    points, _, uv, faces = _sphere(min(_segments(max(x, y, z)), 16))
    return Solid(points * (x, y, z), points / (x, y, z), uv, faces)


def _clip_ears(points: list[complex]) -> list[tuple[int, int, int]]:
    """Triangles that fill a counter-clockwise outline."""

    def turn(a: int, b: int, c: int) -> float:
        return ((points[b] - points[a]).conjugate() * (points[c] - points[a])).imag

    left, triangles = list(range(len(points))), []
    while len(left) > 2:
        for place in range(len(left)):
            a, b, c = left[place - 2], left[place - 1], left[place]
            if turn(a, b, c) > 1e-9 and not any(
                min(turn(a, b, other), turn(b, c, other), turn(c, a, other)) > -1e-9
                for other in left
                if other not in (a, b, c)
            ):
                break
        triangles.append((a, b, c))
        left.remove(b)
    return triangles


def prism(depth: float, *outline: float) -> Solid:
    """An outline of (x, y) pairs, which may be concave, extruded along z to both sides."""
    points = np.array(outline[::2]) + 1j * np.array(outline[1::2])
    count = len(points)
    following = (np.arange(count) + 1) % count
    if (points.conjugate() * points[following]).imag.sum() < 0:
        points = points[::-1]
    outward = -1j * (points[following] - points)
    before = outward[np.arange(count) - 1]
    smooth = (outward * before.conjugate()).real > _COSINE_OF_HARD_EDGE * np.abs(outward * before)
    starts, ends = outward + smooth * before, outward + (smooth * outward)[following]
    # Six copies of the outline: the two caps, then the starts and the ends of the walls, low and high.
    flat = np.concatenate([points] * 4 + [points[following]] * 2)
    sideways = np.concatenate([0 * points, 0 * points, starts, starts, ends, ends])
    side = np.array([-1, 1] * 3).repeat(count)
    vertices = np.column_stack([flat.real, flat.imag, side * depth / 2])
    normals = np.column_stack([sideways.real, sideways.imag, side * (np.arange(6 * count) < 2 * count)])
    cap = np.array(_clip_ears(points.tolist()))
    walls = (np.arange(count)[:, None] + count * np.array([2, 4, 5, 2, 5, 3])).reshape(-1, 3)
    return Solid(vertices, normals, vertices[:, :2] / 100, np.concatenate([cap[:, ::-1], cap + count, walls]))


_SIDES = unit(np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 1, 1], [1, -1, 1]], dtype=float))


def _sweep(radius: float, breadth: float, path: np.ndarray) -> Solid:
    steps = unit(path[1:] - path[:-1])
    tangents = unit(np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]]))
    side = _SIDES[np.abs(tangents @ _SIDES.T).max(axis=0).round(6).argmin()]
    across = unit(cross(side, tangents))
    axes = np.stack([across * radius, cross(tangents, across) * breadth], axis=1)
    return _capped_skin(path[:, None] + _ring(min(_segments(max(radius, breadth)), 8), 2) @ axes, path)


def tube(radius: float, breadth: float, *path: float) -> Solid:
    """Along (x, y, z) points. `breadth` is its radius at right angles to the plane of the path."""
    return _sweep(radius, breadth, np.array(path).reshape(-1, 3))


def arc(radius: float, breadth: float, x: float, z: float, start: float, end: float) -> Solid:
    """A tube along an ellipse of radii `x` and `z`, between two angles from +x towards +z."""
    steps = math.ceil(min(abs(end - start) / 360, 1) * max(_segments(max(x, z)), 14))
    angles = np.radians(np.linspace(start, end, steps + 1))
    return _sweep(radius, breadth, np.column_stack([x * np.cos(angles), 0 * angles, z * np.sin(angles)]))


def loft(power: float, *sections: float) -> Solid:
    """A skin over cross-sections (x, half width, bottom, top) in order of x; `power` is as for `lathe`."""
    x, half_width, bottom, top = np.array(sections).reshape(-1, 4).T
    centres = np.column_stack([x, 0 * x, (bottom + top) / 2])
    rings = centres[:, None].repeat(13, axis=1)
    rings[..., 1:] += np.column_stack([half_width, (top - bottom) / 2])[:, None] * _ring(12, power)
    mesh = _capped_skin(rings, centres)
    return mesh._replace(uv=mesh.vertices[:, :2] / 100)


SHAPES: dict[str, Callable[..., Solid]] = {
    shape.__name__: shape for shape in (box, cylinder, ellipsoid, lathe, prism, tube, arc, loft)
}
