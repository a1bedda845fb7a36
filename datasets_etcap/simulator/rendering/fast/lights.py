"""The lights as compiled code sees them, each with a map of what lies nearest to it."""

import math
from typing import NamedTuple

import numpy as np

from datasets_etcap.simulator.camera import pinhole_matrix
from datasets_etcap.simulator.rendering.fast.compiling import inlined, kernel
from datasets_etcap.simulator.rendering.fast.lanes import (
    WIDTH,
    Lanes,
    floor,
    gather,
    ints,
    maximum,
    sqrt,
    store_square,
    where,
)
from datasets_etcap.simulator.rendering.fast.raster import (
    TILE,
    Canvas,
    centre_nearness,
    new_canvas,
    rasterise,
)
from datasets_etcap.simulator.rendering.fast.triangles import Triangles
from datasets_etcap.simulator.rendering.fast.vectors import (
    Triple,
    add,
    clamp,
    dot,
    row,
    scale,
    subtract,
    transform,
)
from datasets_etcap.simulator.rendering.studio import EXPOSURE, SUN
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import look_at

MARGIN = 16  # empty texels around a shadow map, which leave room for a penumbra
_MAX_MAP_SIZE = 512  # a wide scene gets larger texels rather than a larger map
_SUN_TEXEL, _LAMP_TEXEL = 0.005, 0.013  # metres; a shadow's edge on an object is three texels wide
_SUN_DISTANCE = 200.0  # a lamp this far away stands in for parallel light


class Lights(NamedTuple):
    positions: np.ndarray  # (L, 3) float32
    powers: np.ndarray  # (L, 3) float32: the exposed radiance of a white surface that faces it from 1 m
    matrices: np.ndarray  # (L, 3, 4) float32: from the world to its shadow map
    texel_angles: np.ndarray  # (L,) float32: a texel's width at a depth of 1 m
    layouts: np.ndarray  # (L, 3) int32: its map's offset, width and height
    maps: np.ndarray  # float32: the nearness of the nearest triangle, or 0


def bake_lights(scene: Scene, triangles: Triangles) -> Lights:
    count = len(scene.lights)
    positions, powers = np.empty((2, count, 3), np.float32)
    matrices, texel_angles = np.empty((count, 3, 4), np.float32), np.empty(count, np.float32)
    layouts = np.empty((count, 3), np.int32)
    corners = np.concatenate([item.corners for item in scene.objects] or [np.zeros((1, 3))])
    n_texels = 0
    for index, light in enumerate(scene.lights):
        position, distance = np.array(light.position, float), max(math.hypot(*light.position), 1e-3)
        # Blender's units: a sun's intensity is its irradiance, and a lamp's is its power.
        if light.name == SUN:
            position *= _SUN_DISTANCE / distance
            intensity, texel_angle = light.intensity * _SUN_DISTANCE**2, _SUN_TEXEL / _SUN_DISTANCE
        else:
            intensity, texel_angle = light.intensity / math.pi, _LAMP_TEXEL / distance
        positions[index], powers[index] = position, np.multiply(light.rgb, intensity * EXPOSURE / math.pi)
        matrices[index], texel_angles[index], (width, height) = _frame(corners, position, texel_angle)
        layouts[index] = n_texels, width, height
        n_texels += width * height
    lights = Lights(positions, powers, matrices, texel_angles, layouts, np.empty(n_texels, np.float32))
    for index in range(count):
        target = shadow_map(lights.maps, layouts[index])
        canvas = new_canvas(target.shape[1], target.shape[0], samples=1)
        rasterise(triangles, matrices[index], canvas)
        _copy_nearness(canvas, target)
    return lights


def shadow_map(maps: np.ndarray, layout: np.ndarray) -> np.ndarray:
    start, width, height = layout
    return maps[start : start + width * height].reshape(height, width)


def _frame(
    corners: np.ndarray, position: np.ndarray, texel_angle: float
) -> tuple[np.ndarray, float, list[int]]:
    """The matrix, texel angle and size of a map that holds all the corners, as seen from a light."""
    pose = look_at(position.tolist())
    plain = pinhole_matrix(pose, 1.0, (0.0, 0.0))
    seen = corners @ plain[:, :3].T + plain[:, 3]
    slopes = seen[:, :2] / np.maximum(seen[:, 2:], 0.5)
    low, span = slopes.min(axis=0), np.ptp(slopes, axis=0)
    texel_angle = max(texel_angle, span.max() / (_MAX_MAP_SIZE - 2 * MARGIN))
    size = [math.ceil((side / texel_angle + 2 * MARGIN) / WIDTH) * WIDTH for side in span]
    return pinhole_matrix(pose, 1 / texel_angle, MARGIN - low / texel_angle), texel_angle, size


@kernel
def _copy_nearness(canvas: Canvas, target: np.ndarray) -> None:
    width = target.shape[1]
    for tile_row in range(canvas.touched.shape[0]):
        for tile_column in range(canvas.touched.shape[1]):
            nearness = centre_nearness(canvas, tile_row, tile_column)
            store_square(target, (tile_row * width + tile_column) * TILE, width, nearness)


@inlined
def incoming(lights: Lights, index: int, point: Triple) -> tuple[Triple, Lanes, Lanes]:
    """The direction to a light, the share of its power that arrives, and the depth of the point from it."""
    offset = subtract(row(lights.positions, index), point)
    closeness = 1.0 / sqrt(dot(offset, offset))
    matrix = lights.matrices[index]
    depth = maximum(dot(row(matrix, 2), point) + matrix[2, 3], 0.0)
    return scale(offset, closeness), depth * closeness * closeness * closeness, depth


@inlined
def map_place(lights: Lights, index: int, point: Triple) -> tuple[Lanes, Lanes, Lanes]:
    """Where a point falls in a light's map, with texels at whole x and y, and its nearness."""
    x, y, depth = transform(lights.matrices[index], point)
    nearness = 1.0 / depth
    x = clamp(x * nearness - 0.5, 1.0, lights.layouts[index, 1] - 3)
    y = clamp(y * nearness - 0.5, 1.0, lights.layouts[index, 2] - 3)
    return x, y, nearness


@inlined
def _lit_in_row(maps: np.ndarray, offsets: Lanes, shift: int, nearness: Lanes, across: Lanes) -> Lanes:
    a, b, c, d = gather(maps, offsets, shift)
    ends = where(a < nearness, 1.0 - across, 0.0) + where(d < nearness, across, 0.0)
    return ends + where(b < nearness, 1.0, 0.0) + where(c < nearness, 1.0, 0.0)


@inlined
def lit_share(
    lights: Lights, index: int, point: Triple, normal: Triple, towards: Triple, depth: Lanes
) -> Lanes:
    """How much of a window three texels wide lets the light through to a point on a surface."""
    # Lifted off the surface, the more the steeper it is, the point is not shadowed by its own neighbours.
    cosine, texel = dot(normal, towards), depth * lights.texel_angles[index]
    lift = add(scale(normal, 2.2 * sqrt(maximum(1.0 - cosine * cosine, 0.0))), scale(towards, 0.7))
    x, y, nearness = map_place(lights, index, add(point, scale(lift, texel)))
    column, line = floor(x), floor(y)
    start, width = lights.layouts[index, 0], lights.layouts[index, 1]
    offsets = ints(line * width + column) - (width + 1)
    across, down = x - column, y - line
    lit = _lit_in_row(lights.maps, offsets, start, nearness, across) * (1.0 - down)
    lit += _lit_in_row(lights.maps, offsets, start + width, nearness, across)
    lit += _lit_in_row(lights.maps, offsets, start + 2 * width, nearness, across)
    lit += _lit_in_row(lights.maps, offsets, start + 3 * width, nearness, across) * down
    return lit * (1 / 9)
