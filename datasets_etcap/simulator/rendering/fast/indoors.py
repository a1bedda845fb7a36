"""From a rasterised canvas to the picture of a room: baked panels, and objects under the lamps."""

from typing import NamedTuple

import numpy as np

from datasets_etcap.simulator.rendering.fast.compiling import inlined, kernel
from datasets_etcap.simulator.rendering.fast.frame import (
    ACROSS,
    ORIGIN,
    Strip,
    add_fragments,
    list_fragments,
    ray_through,
    store_line,
)
from datasets_etcap.simulator.rendering.fast.lamps import Lamps, lamplight
from datasets_etcap.simulator.rendering.fast.lanes import (
    WIDTH,
    Lanes,
    bitmask,
    ints,
    lane_numbers,
    load,
    maximum,
    sqrt,
    store,
    store_square,
    where,
)
from datasets_etcap.simulator.rendering.fast.materials import (
    CHANNEL_BITS,
    Materials,
    mean_of_four,
    pack,
    to_srgb,
)
from datasets_etcap.simulator.rendering.fast.panels import BOUNCE_TILT, BakedPanels, panel_colour
from datasets_etcap.simulator.rendering.fast.raster import SAMPLES, TILE, Canvas, tile_offset, tile_pixels
from datasets_etcap.simulator.rendering.fast.shading import highlight, reflected, surface_at
from datasets_etcap.simulator.rendering.fast.triangles import Triangles
from datasets_etcap.simulator.rendering.fast.vectors import Triple, add_scaled, dot, row, scale, subtract

_OUTSIDE = 226 | 232 << CHANNEL_BITS | 240 << 2 * CHANNEL_BITS  # what a camera outside sees around the plan


class RoomLighting(NamedTuple):
    """All that is baked once for a room."""

    materials: Materials
    lamps: Lamps
    panels: BakedPanels


@inlined
def _object_colour(
    triangles: Triangles, lighting: RoomLighting, face: Lanes, point: Triple, ray: Triple, pixel_width: Lanes
) -> Lanes:
    flat, normal, view, albedo, finish = surface_at(
        triangles, lighting.materials, face, point, ray, pixel_width
    )
    lamps = lighting.lamps
    diffuse = scale(row(lighting.panels.bounce, 0), 1.0 - BOUNCE_TILT * normal[2])
    glossy = diffuse
    for index in range(len(lamps.positions)):
        if not bitmask(dot(normal, subtract(row(lamps.positions, index), point)) > 0.0):
            continue
        towards, arriving = lamplight(lamps, index, point, flat)
        arriving *= maximum(dot(normal, towards), 0.0)
        if bitmask(arriving > 0.0):
            diffuse = add_scaled(diffuse, row(lamps.powers, index), arriving)
            gloss = arriving * highlight(normal, towards, view, finish[0])
            glossy = add_scaled(glossy, row(lamps.powers, index), gloss)
    return pack(to_srgb(reflected(albedo, finish[1], diffuse, glossy)))


@inlined
def _shows_one_panel(canvas: Canvas, offset: int, n_panels: int) -> bool:
    """Faces 2p and 2p + 1 are panel p."""
    panel = canvas.faces.flat[np.uintp(offset)] >> 1
    differs = load(canvas.faces, offset) >> 1 != panel
    for sample in range(1, SAMPLES):
        differs |= load(canvas.faces, offset + sample * WIDTH) >> 1 != panel
    return 0 <= panel < n_panels and not bitmask(differs)


@inlined
def _shade_fragments(
    triangles: Triangles, lighting: RoomLighting, rays: np.ndarray, strip: Strip, count: int
) -> None:
    pixel_angle = sqrt(dot(row(rays, ACROSS), row(rays, ACROSS)))
    for start in range(0, count, WIDTH):
        used = lane_numbers() < count - start
        x, y = where(used, load(strip.x, start), 0.0), where(used, load(strip.y, start), 0.0)
        ray, depth = ray_through(rays, x, y), 1.0 / where(used, load(strip.nearness, start), 1.0)
        point, face = add_scaled(row(rays, ORIGIN), ray, depth), where(used, load(strip.faces, start), 0)
        is_panel, width, colour = face >> 1 < len(lighting.panels.table), depth * pixel_angle, ints(0)
        if bitmask(face >> 1 >= len(lighting.panels.table)):
            colour = _object_colour(triangles, lighting, face, point, ray, width)
        if bitmask(is_panel):
            panel = where(is_panel, face >> 1, 0)
            baked = panel_colour(lighting.panels, lighting.materials, panel, point, ray, width)
            colour = where(is_panel, baked, colour)
        store(strip.weights, start, colour * load(strip.weights, start))
        store(strip.faces, start, (ints(y) & TILE - 1) * strip.totals.shape[1] + ints(x))
    add_fragments(strip, count)


@kernel
def draw_room(
    triangles: Triangles,
    lighting: RoomLighting,
    canvas: Canvas,
    rays: np.ndarray,
    strip: Strip,
    rgb: np.ndarray,
) -> None:
    """Write the picture into `rgb`."""
    width, pixel_angle = strip.totals.shape[1], sqrt(dot(row(rays, ACROSS), row(rays, ACROSS)))
    for tile_row in range(canvas.touched.shape[0]):
        count = 0
        for tile_column in range(canvas.touched.shape[1]):
            offset = tile_offset(canvas, tile_row, tile_column)
            if not canvas.touched[tile_row, tile_column]:
                total = ints(SAMPLES * _OUTSIDE)
            elif _shows_one_panel(canvas, offset, len(lighting.panels.table)):
                columns, rows = tile_pixels(tile_row, tile_column)
                ray, depth = ray_through(rays, columns + 0.5, rows + 0.5), 1.0 / load(canvas.nearness, offset)
                point, panel = add_scaled(row(rays, ORIGIN), ray, depth), load(canvas.faces, offset) >> 1
                colour = panel_colour(
                    lighting.panels, lighting.materials, panel, point, ray, depth * pixel_angle
                )
                total = colour * SAMPLES
            else:
                count, uncovered = list_fragments(canvas, rays, tile_row, tile_column, strip, count)
                total = uncovered * _OUTSIDE
            store_square(strip.totals, tile_column * TILE, width, total)
        _shade_fragments(triangles, lighting, rays, strip, count)
        for line in range(TILE):
            for column in range(0, width, WIDTH):
                colour = mean_of_four(load(strip.totals, line * width + column))
                store_line(rgb[tile_row * TILE + line], column, colour)
