"""A room's walls, floors and ceilings. They fill most of a picture, so their light is baked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from datasets_etcap.simulator.finishes import REPEAT
from datasets_etcap.simulator.interior import Panel
from datasets_etcap.simulator.rendering.fast.compiling import inlined, kernel
from datasets_etcap.simulator.rendering.fast.lamps import Lamps, lamplight
from datasets_etcap.simulator.rendering.fast.lanes import (
    WIDTH,
    Lanes,
    absolute,
    floats,
    gather,
    ints,
    lane_numbers,
    maximum,
    minimum,
    store,
)
from datasets_etcap.simulator.rendering.fast.materials import (
    CHANNEL_BITS,
    Materials,
    bilinear_colour,
    pack,
    texture_colour,
)
from datasets_etcap.simulator.rendering.fast.vectors import (
    Triple,
    add_scaled,
    clamp,
    dot,
    multiply,
    row,
    scale,
)

BOUNCE_TILT = 0.25  # light comes back mostly from the floor, so what faces down gets this much more of it
_TEXEL = 0.05  # metres of a light map
_FULL_LIGHT = 170  # a map's value for a light of 1. Like the textures it is in gamma, so the two multiply
_GAMMA = 2.2
_CORNER_SHADE, _CORNER_REACH = 0.25, 0.2  # less bounced light gets into corners
_PANEL_FIELDS = 16


class BakedPanels(NamedTuple):
    # (P, 16) float32: the planes that give x and y in the light map; the normal, and the texture's texels to
    # a square metre; the map's start and stride, and the texture's first and last level
    table: np.ndarray
    texels: np.ndarray  # the light maps, as packed colours
    bounce: np.ndarray  # (1, 3) float32: the exposed radiance of all the light that the shell throws back


def bake_panels(panels: Sequence[Panel], materials: Materials, lamps: Lamps) -> BakedPanels:
    """The panels' surfaces are the first of `materials`."""
    table = np.zeros((len(panels), _PANEL_FIELDS), np.float32)
    direct = []
    for index, panel in enumerate(panels):
        sides = np.array([panel.across, panel.up])
        lengths = np.linalg.norm(sides, axis=1)
        axes = sides / lengths[:, None]
        normal, origin = np.cross(*axes), panel.corner - _TEXEL * axes.sum(axis=0)  # one texel of margin
        columns, rows = (math.ceil(length / _TEXEL) + 3 for length in lengths)
        light = np.empty((3, rows, math.ceil(columns / WIDTH) * WIDTH), np.float32)
        frame = np.array([origin, *(axes * _TEXEL), normal, (*(lengths / _TEXEL + 0.5), 0)], np.float32)
        _light_panel(lamps, frame, light)
        direct.append(uniform_filter(light[..., :columns], (1, 3, 3)))
        first, last, n_texels = materials.surfaces[index, 5:]
        table[index, :8] = (np.column_stack([axes, -axes @ origin]) / _TEXEL).ravel()
        start = sum(each[0].size for each in direct[:-1])
        table[index, 8:] = *normal, n_texels / REPEAT**2, start, columns, first, last

    # As in an integrating sphere: what is reflected once is spread evenly, and is then reflected again and again.
    areas = np.array([np.linalg.norm(np.cross(panel.across, panel.up)) for panel in panels])
    albedos = np.array([panel.finish.rgb for panel in panels]) ** _GAMMA
    reflected = np.average(albedos * [light.mean(axis=(1, 2)) for light in direct], 0, areas)
    bounce = (reflected / (1 - 0.9 * np.average(albedos, 0, areas))).astype(np.float32)
    maps = [
        _packed(light, bounce * (1 - BOUNCE_TILT * up))
        for light, up in zip(direct, table[:, 10], strict=True)
    ]
    return BakedPanels(table, np.concatenate([*maps, np.zeros(4, np.int32)]), bounce[None])


def _packed(direct: np.ndarray, bounce: np.ndarray) -> np.ndarray:
    down, across = (
        1 - _CORNER_SHADE * np.exp(-np.minimum(steps, steps[::-1]) * np.float32(_TEXEL / _CORNER_REACH))
        for steps in (np.arange(count, dtype=np.float32) for count in direct.shape[1:])
    )
    light = direct.clip(0) + bounce[:, None, None] * (down[:, None] * across)
    red, green, blue = np.minimum(_FULL_LIGHT * light ** np.float32(1 / _GAMMA) + 0.5, 255).astype(np.int32)
    return (red | green << CHANNEL_BITS | blue << 2 * CHANNEL_BITS).ravel()


@kernel
def _light_panel(lamps: Lamps, frame: np.ndarray, light: np.ndarray) -> None:
    """`frame` holds the first texel's place, the steps across and up, the normal, and the last texel inside."""
    _, rows, width = light.shape
    normal = floats(frame[3, 0]), floats(frame[3, 1]), floats(frame[3, 2])
    for line in range(rows):
        start = add_scaled(row(frame, 0), row(frame, 2), clamp(floats(line), 1.5, frame[4, 1]))
        for column in range(0, width, WIDTH):
            point = add_scaled(start, row(frame, 1), clamp(floats(lane_numbers() + column), 1.5, frame[4, 0]))
            total = floats(0.0), floats(0.0), floats(0.0)
            for index in range(len(lamps.positions)):
                towards, arriving = lamplight(lamps, index, point, normal)
                total = add_scaled(
                    total, row(lamps.powers, index), arriving * maximum(dot(normal, towards), 0.0)
                )
            for channel in range(3):
                store(light, (channel * rows + line) * width + column, total[channel])


@inlined
def panel_colour(
    panels: BakedPanels, materials: Materials, panel: Lanes, point: Triple, ray: Triple, pixel_width: Lanes
) -> Lanes:
    """Packed sRGB of points on panels, as `shade` gives it for objects."""
    at = panel * _PANEL_FIELDS
    across, up, facing = gather(panels.table, at, 0), gather(panels.table, at, 4), gather(panels.table, at, 8)
    start, stride, first, last = gather(panels.table, at, 12)
    u, v = dot(across[:3], point), dot(up[:3], point)
    footprint = pixel_width * pixel_width / maximum(absolute(dot(facing[:3], ray)), 0.1)
    albedo = texture_colour(
        materials, first, last, u * (_TEXEL / REPEAT), v * (_TEXEL / REPEAT), 2.0 * facing[3] * footprint
    )
    # Compiled code checks no index, and a grazing ray may land far off its panel.
    x = clamp(u + across[3], 0.0, stride - 1.5)
    y = clamp(v + up[3], 0.0, (len(panels.texels) - 4 - start) / stride - 1.5)
    red, green, blue = scale(
        multiply(albedo, bilinear_colour(panels.texels, ints(start), ints(stride), x, y)), 1 / _FULL_LIGHT
    )
    return pack((minimum(red, 255.0), minimum(green, 255.0), minimum(blue, 255.0)))
