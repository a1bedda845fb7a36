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
    load,
    maximum,
    sqrt,
    store,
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
    add_scaled,
    apply_row,
    clamp,
    dot,
    mix,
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
_LEVEL = 0.0005  # metres from one level to the next, at the far end of the scene
_SUN_DISTANCE = 200.0  # a lamp this far away stands in for parallel light


class Lights(NamedTuple):
    positions: np.ndarray  # (L, 3) float32
    powers: np.ndarray  # (L, 3) float32: the exposed radiance of a white surface that faces it from 1 m
    matrices: np.ndarray  # (L, 3, 4) float32: from the world to its shadow map
    texel_angles: np.ndarray  # (L,) float32: a texel's width at a depth of 1 m
    layouts: np.ndarray  # (L, 3) int32: its map's offset, width and height
    maps: np.ndarray  # float32: the nearness of the nearest triangle, or 0
    pairs: np.ndarray  # int32: the maps again, with the 15-bit level of a texel and of the one below it
    farthest: np.ndarray  # (L,) float32: the nearness of level 0


def bake_lights(scene: Scene, triangles: Triangles) -> Lights:
    count = len(scene.lights)
    positions, powers = np.empty((2, count, 3), np.float32)
    texel_angles, farthest = np.empty((2, count), np.float32)
    matrices = np.empty((count, 3, 4), np.float32)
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
        farthest[index] = 1 / max((corners @ matrices[index, 2, :3]).max() + matrices[index, 2, 3], 1.0)
        layouts[index] = n_texels, width, height
        n_texels += width * height
    maps, pairs = np.empty(n_texels, np.float32), np.zeros(n_texels, np.int32)
    lights = Lights(positions, powers, matrices, texel_angles, layouts, maps, pairs, farthest)
    for index in range(count):
        canvas = new_canvas(layouts[index, 1], layouts[index, 2], samples=1)
        rasterise(triangles, matrices[index], canvas)
        _keep_map(canvas, lights, index)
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


@inlined
def _level(lights: Lights, index: int, nearness: Lanes) -> Lanes:
    farthest = lights.farthest[index]
    return ints(clamp((nearness - farthest) * (1 / (_LEVEL * farthest * farthest)), 0.0, 32767.0))


@kernel
def _keep_map(canvas: Canvas, lights: Lights, index: int) -> None:
    start, width, height = row(lights.layouts, index)
    for tile_row in range(height // TILE):
        for tile_column in range(width // TILE):
            nearness = centre_nearness(canvas, tile_row, tile_column)
            store_square(lights.maps, start + (tile_row * width + tile_column) * TILE, width, nearness)
    for at in range(start, start + (height - 1) * width, WIDTH):
        upper, lower = load(lights.maps, at), load(lights.maps, at + width)
        store(lights.pairs, at, _level(lights, index, upper) | _level(lights, index, lower) << 16)


@inlined
def incoming(lights: Lights, index: int, point: Triple) -> tuple[Triple, Lanes]:
    """The direction to a light, and the share of its power that arrives."""
    offset = subtract(row(lights.positions, index), point)
    closeness = 1.0 / sqrt(dot(offset, offset))
    depth = maximum(0.0 - dot(row(lights.matrices[index], 2), offset), 0.0)
    return scale(offset, closeness), (depth * closeness) * (closeness * closeness)


@inlined
def map_place(lights: Lights, index: int, point: Triple) -> tuple[Lanes, Lanes, Lanes]:
    """Where a point falls in a light's map, with texels at whole x and y, and its nearness."""
    x, y, depth = transform(lights.matrices[index], point)
    nearness = 1.0 / depth
    x = clamp(x * nearness - 0.5, 1.0, lights.layouts[index, 1] - 3)
    y = clamp(y * nearness - 0.5, 1.0, lights.layouts[index, 2] - 3)
    return x, y, nearness


@inlined
def _lit_in_row(texels: tuple[Lanes, ...], nearness: Lanes, across: Lanes) -> Lanes:
    a, b, c, d = texels
    ends = where(a < nearness, 1.0 - across, 0.0) + where(d < nearness, across, 0.0)
    return ends + (where(b < nearness, 1.0, 0.0) + where(c < nearness, 1.0, 0.0))


@inlined
def _lit_in_two_rows(pairs: tuple[Lanes, ...], nearness: Lanes, across: Lanes) -> tuple[Lanes, Lanes]:
    a, b, c, d = pairs
    upper = _lit_in_row((a << 16, b << 16, c << 16, d << 16), nearness, across)
    return upper, _lit_in_row(pairs, nearness, across)


@inlined
def lit_share(lights: Lights, index: int, point: Triple, normal: Triple) -> Lanes:
    """How much of a window three texels wide lets the light through to a point on a surface."""
    # Lifted off the surface, the more the steeper it is, the point is not shadowed by its own neighbours.
    matrix = lights.matrices[index]
    forward = row(matrix, 2)
    cosine, texel = dot(normal, forward), apply_row(matrix, 2, point) * lights.texel_angles[index]
    lifted = add_scaled(
        add_scaled(point, forward, -0.5 * texel), normal, (2.2 - 1.3 * cosine * cosine) * texel
    )
    x, y, nearness = map_place(lights, index, lifted)
    column, line = floor(x), floor(y)
    start, width = lights.layouts[index, 0], lights.layouts[index, 1]
    offsets = ints(line * width + column) - (width + 1)
    across, down, level = x - column, y - line, maximum(_level(lights, index, nearness), 1) << 16
    first, second = _lit_in_two_rows(gather(lights.pairs, offsets, start), level, across)
    third, fourth = _lit_in_two_rows(gather(lights.pairs, offsets, start + 2 * width), level, across)
    return (mix(first, fourth, down) + (second + third)) * (1 / 9)
