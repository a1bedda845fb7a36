"""A room's ceiling lamps, each with a map of how far its light gets in every direction below it."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from datasets_etcap.simulator.camera import pinhole_matrix
from datasets_etcap.simulator.rendering.fast.compiling import inlined, kernel
from datasets_etcap.simulator.rendering.fast.lanes import (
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
    add_scaled,
    clamp,
    dot,
    mix,
    row,
    scale,
    subtract,
    unit,
)
from datasets_etcap.simulator.rendering.studio import EXPOSURE
from datasets_etcap.simulator.scene import Scene

_SIZE = 320  # of a map, which is a stereographic projection from above
_RADIUS = _SIZE / 2 - 4
_VIEW_SIZE = 256
_VIEW_FOCAL = _VIEW_SIZE / 2 / 1.45  # four such views, tilted half-way down, hold all that is below a lamp
_HEADINGS = (0.0, 90.0, 180.0, 270.0)
_LIFT = 2.6 / _RADIUS  # per metre from the lamp; off the surface, a point is not shadowed by its neighbours


class Lamps(NamedTuple):
    positions: np.ndarray  # (L, 3) float32
    powers: np.ndarray  # (L, 3) float32: the exposed radiance of a white surface 1 m below it
    maps: np.ndarray  # (L, 320, 320) float32: 1 / the distance to the nearest triangle


def bake_lamps(scene: Scene, triangles: Triangles) -> Lamps:
    positions = np.array([light.position for light in scene.lights], np.float32).reshape(-1, 3)
    powers = [np.multiply(light.rgb, light.intensity * EXPOSURE / math.pi**2) for light in scene.lights]
    maps = np.empty((len(positions), _SIZE, _SIZE), np.float32)
    canvas = new_canvas(_VIEW_SIZE, _VIEW_SIZE, samples=1)
    views = np.empty((len(_HEADINGS), _VIEW_SIZE, _VIEW_SIZE), np.float32)
    pixels, slants = _map_sources()
    for position, lamp_map in zip(positions.tolist(), maps, strict=True):
        for heading, view in zip(_HEADINGS, views, strict=True):
            rasterise(triangles, _view_matrix(position, heading).astype(np.float32), canvas)
            _keep_view(canvas, view)
        np.multiply(views.take(pixels), slants, out=lamp_map)
    return Lamps(positions, np.array(powers, np.float32).reshape(-1, 3), maps)


def _view_matrix(position: list[float], heading: float) -> np.ndarray:
    return pinhole_matrix((*position, heading, -45.0), _VIEW_FOCAL, (_VIEW_SIZE / 2, _VIEW_SIZE / 2))


@cache
def _map_sources() -> tuple[np.ndarray, np.ndarray]:
    """For each texel of a map, its pixel among the four views, and its depth there at a distance of 1 m."""
    y, x = (np.indices((_SIZE, _SIZE)) - _SIZE / 2) / _RADIUS
    x, y = (x, y) / np.hypot(x, y).clip(1)
    directions = np.stack([2 * x, 2 * y, x * x + y * y - 1], -1) / (1 + x * x + y * y)[..., None]
    seen = np.stack([directions @ _view_matrix([0, 0, 0], heading)[:, :3].T for heading in _HEADINGS])
    view = seen[..., 2].argmax(axis=0)
    across, down, depth = np.moveaxis(np.take_along_axis(seen, view[None, ..., None], 0)[0], -1, 0)
    pixels = (view * _VIEW_SIZE + (down / depth).astype(int)) * _VIEW_SIZE + (across / depth).astype(int)
    return pixels, depth.astype(np.float32)


@kernel
def _keep_view(canvas: Canvas, view: np.ndarray) -> None:
    size = len(view)
    for tile_row in range(size // TILE):
        for tile_column in range(size // TILE):
            nearness = centre_nearness(canvas, tile_row, tile_column)
            store_square(view, (tile_row * size + tile_column) * TILE, size, nearness)


@inlined
def _lit_between(texels: tuple[Lanes, ...], nearness: Lanes, across: Lanes) -> Lanes:
    return where(texels[0] < nearness, 1.0 - across, 0.0) + where(texels[1] < nearness, across, 0.0)


@inlined
def lamplight(lamps: Lamps, index: int, point: Triple, flat: Triple) -> tuple[Triple, Lanes]:
    """The direction to a lamp, and the share of its power that arrives at a surface with the normal `flat`."""
    offset = subtract(row(lamps.positions, index), point)
    distance = sqrt(dot(offset, offset)) + 1e-3
    closeness = 1.0 / distance
    towards = scale(offset, closeness)
    lifted = add_scaled(offset, flat, -_LIFT * distance)
    back = unit(lifted)
    spread = -_RADIUS / (1.0 + maximum(back[2], 0.0))
    x, y = (
        clamp(back[0] * spread + _SIZE / 2, 0.0, _SIZE - 4.0),
        clamp(back[1] * spread + _SIZE / 2, 0.0, _SIZE - 4.0),
    )
    column, line, nearness = floor(x), floor(y), 1.01 / dot(lifted, back)
    offsets, start = ints(line * _SIZE + column), index * _SIZE * _SIZE
    upper = _lit_between(gather(lamps.maps, offsets, start), nearness, x - column)
    lower = _lit_between(gather(lamps.maps, offsets, start + _SIZE), nearness, x - column)
    return towards, mix(upper, lower, y - line) * maximum(towards[2], 0.0) * (closeness * closeness)
