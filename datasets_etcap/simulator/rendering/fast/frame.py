"""From a rasterised canvas to the pictures of one view."""

from typing import NamedTuple

import numpy as np

from datasets_etcap.simulator.rendering.fast.compiling import inlined, kernel
from datasets_etcap.simulator.rendering.fast.ground import backdrop_colour
from datasets_etcap.simulator.rendering.fast.lanes import (
    WIDTH,
    Lanes,
    absolute,
    bitmask,
    gather,
    ints,
    lane_numbers,
    load,
    maximum,
    sqrt,
    store,
    store_chosen,
    store_square,
    where,
)
from datasets_etcap.simulator.rendering.fast.materials import CHANNEL_BITS, mean_of_four
from datasets_etcap.simulator.rendering.fast.raster import (
    NO_FACE,
    SAMPLE_X,
    SAMPLE_Y,
    SAMPLES,
    TILE,
    Canvas,
    tile_offset,
    tile_pixels,
)
from datasets_etcap.simulator.rendering.fast.shading import Lighting, shade
from datasets_etcap.simulator.rendering.fast.triangles import LABEL_MASK, Triangles
from datasets_etcap.simulator.rendering.fast.vectors import Triple, add, clamp, dot, row, scale

# Rows of a (5, 3) `rays` array. The ray through (x, y) is x * across + y * down + corner, one metre deep,
# and the floor's nearness along it is floor . (x, y, 1).
ACROSS, DOWN, CORNER, ORIGIN, FLOOR = range(5)


class Strip(NamedTuple):
    """Working space for one row of tiles. A fragment is the samples of one pixel that one face covers."""

    totals: np.ndarray  # (4, width) int32: each pixel's sum of packed colours
    faces: np.ndarray  # (fragments,) int32
    weights: np.ndarray  # int32: how many samples
    x: np.ndarray  # float32: the place of the first of them
    y: np.ndarray
    nearness: np.ndarray


def new_strip(canvas: Canvas) -> Strip:
    width = canvas.touched.shape[1] * TILE
    fragments = width * TILE * SAMPLES + WIDTH
    whole, real = np.empty((2, fragments), np.int32), np.empty((3, fragments), np.float32)
    return Strip(np.empty((TILE, width), np.int32), *whole, *real)


@inlined
def _ray(rays: np.ndarray, x: Lanes, y: Lanes) -> Triple:
    return add(add(scale(row(rays, ACROSS), x), scale(row(rays, DOWN), y)), row(rays, CORNER))


@inlined
def _floor_nearness(rays: np.ndarray, x: Lanes, y: Lanes) -> Lanes:
    return rays[FLOOR, 0] * x + rays[FLOOR, 1] * y + rays[FLOOR, 2]


@inlined
def _face_at(
    canvas: Canvas, rays: np.ndarray, offset: int, sample: int, columns: Lanes, rows: Lanes
) -> Lanes:
    """The face that one sample of each pixel of a tile sees, unless the floor hides it."""
    at, x, y = offset + sample * WIDTH, columns + SAMPLE_X[sample], rows + SAMPLE_Y[sample]
    return where(load(canvas.nearness, at) >= _floor_nearness(rays, x, y), load(canvas.faces, at), NO_FACE)


@kernel
def draw_labels(
    triangles: Triangles, canvas: Canvas, rays: np.ndarray, strip: Strip, labels: np.ndarray
) -> None:
    """Write the segmentation into `labels`, which starts as zeros."""
    size = len(labels)
    for tile_row in range(canvas.touched.shape[0]):
        start, end = size, 0
        for tile_column in range(canvas.touched.shape[1]):
            label = ints(0)
            if canvas.touched[tile_row, tile_column]:
                columns, rows = tile_pixels(tile_row, tile_column)
                face = _face_at(canvas, rays, tile_offset(canvas, tile_row, tile_column), 0, columns, rows)
                label = where(face >= 0, gather(triangles.faces, maximum(face, 0) * 4, 0)[3] & LABEL_MASK, 0)
                start, end = min(start, tile_column * TILE), min(tile_column * TILE + TILE, size)
            store_square(strip.totals, tile_column * TILE, strip.totals.shape[1], label)
        for line in range(min(TILE, size - tile_row * TILE)):
            source, target = strip.totals[line, start:end], labels[tile_row * TILE + line, start:end]
            for column in range(len(target)):
                target[column] = source[column]


@kernel
def draw_depth(canvas: Canvas, rays: np.ndarray, strip: Strip, depth: np.ndarray) -> None:
    size, width = len(depth), strip.totals.shape[1]
    for tile_row in range(canvas.touched.shape[0]):
        for tile_column in range(canvas.touched.shape[1]):
            columns, rows = tile_pixels(tile_row, tile_column)
            nearness = maximum(_floor_nearness(rays, columns + 0.5, rows + 0.5), 0.0)
            if canvas.touched[tile_row, tile_column]:
                nearness = maximum(
                    load(canvas.nearness, tile_offset(canvas, tile_row, tile_column)), nearness
                )
            store_square(strip.nearness, tile_column * TILE, width, 1.0 / nearness)
        for line in range(min(TILE, size - tile_row * TILE)):
            source, target = strip.nearness[line * width :], depth[tile_row * TILE + line]
            for column in range(size):
                target[column] = source[column]


@inlined
def _list_fragments(
    canvas: Canvas, rays: np.ndarray, tile_row: int, tile_column: int, strip: Strip, count: int
) -> tuple[int, Lanes]:
    """Add a tile's fragments to the strip. Return their new count, and how many samples see no object."""
    offset = tile_offset(canvas, tile_row, tile_column)
    columns, rows = tile_pixels(tile_row, tile_column)
    faces = (
        _face_at(canvas, rays, offset, 0, columns, rows),
        _face_at(canvas, rays, offset, 1, columns, rows),
        _face_at(canvas, rays, offset, 2, columns, rows),
        _face_at(canvas, rays, offset, 3, columns, rows),
    )
    uncovered = ints(0)
    for sample in range(SAMPLES):
        face = faces[sample]
        uncovered += ints(face < 0)
        is_first, weight = face >= 0, ints(0)
        for other in range(SAMPLES):
            weight += ints(faces[other] == face)
            if other < sample:
                is_first &= faces[other] != face
        if bitmask(is_first):
            store_chosen(strip.faces, count, face, is_first)
            store_chosen(strip.weights, count, weight, is_first)
            store_chosen(strip.x, count, columns + SAMPLE_X[sample], is_first)
            store_chosen(strip.y, count, rows + SAMPLE_Y[sample], is_first)
            count = store_chosen(
                strip.nearness, count, load(canvas.nearness, offset + sample * WIDTH), is_first
            )
    return count, uncovered


@inlined
def _shade_fragments(
    triangles: Triangles, lighting: Lighting, rays: np.ndarray, strip: Strip, count: int
) -> None:
    pixel_angle = sqrt(dot(row(rays, ACROSS), row(rays, ACROSS)))
    for start in range(0, count, WIDTH):
        used = lane_numbers() < count - start
        x, y = where(used, load(strip.x, start), 0.0), where(used, load(strip.y, start), 0.0)
        ray, depth = _ray(rays, x, y), 1.0 / where(used, load(strip.nearness, start), 1.0)
        point = add(row(rays, ORIGIN), scale(ray, depth))
        colour = shade(
            triangles, lighting, where(used, load(strip.faces, start), 0), point, ray, depth * pixel_angle
        )
        # The fragments' faces and weights are spent, so their places take the results.
        store(strip.weights, start, colour * load(strip.weights, start))
        store(strip.faces, start, (ints(y) & TILE - 1) * strip.totals.shape[1] + ints(x))
    totals = strip.totals.flat
    for index in range(count):
        totals[np.uintp(strip.faces[index])] += strip.weights[index]


@kernel
def draw_colours(
    triangles: Triangles, lighting: Lighting, canvas: Canvas, rays: np.ndarray, strip: Strip, rgb: np.ndarray
) -> None:
    """Write the picture into `rgb`, of shape (size, size * 3)."""
    size = len(rgb)
    per_horizon_pixel = 1.0 / (absolute(rays[FLOOR, 1]) + 1e-12)
    for tile_row in range(canvas.touched.shape[0]):
        count = 0
        for tile_column in range(canvas.touched.shape[1]):
            uncovered = ints(SAMPLES)
            if canvas.touched[tile_row, tile_column]:
                count, uncovered = _list_fragments(canvas, rays, tile_row, tile_column, strip, count)
            if bitmask(uncovered > 0):
                columns, rows = tile_pixels(tile_row, tile_column)
                x, y = columns + 0.5, rows + 0.5
                nearness = _floor_nearness(rays, x, y)
                floor_share = clamp(nearness * per_horizon_pixel + 0.5, 0.0, 1.0)
                uncovered *= backdrop_colour(
                    lighting.ground, row(rays, ORIGIN), _ray(rays, x, y), nearness, floor_share
                )
            store_square(strip.totals, tile_column * TILE, strip.totals.shape[1], uncovered)
        _shade_fragments(triangles, lighting, rays, strip, count)
        for line in range(min(TILE, size - tile_row * TILE)):
            source, target = strip.totals[line], rgb[tile_row * TILE + line]
            for column in range(size):
                colour = mean_of_four(source[column])
                for channel in range(3):
                    target[3 * column + channel] = colour >> channel * CHANNEL_BITS
