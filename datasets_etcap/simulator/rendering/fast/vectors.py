"""Points, directions and colours in compiled code: triples of lanes, or of plain numbers."""

from typing import Any

import numpy as np

from datasets_etcap.simulator.rendering.fast.compiling import inlined
from datasets_etcap.simulator.rendering.fast.lanes import Lanes, maximum, minimum, multiply_add, sqrt

Triple = tuple[Any, Any, Any]


@inlined
def clamp(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(value, low), high)


@inlined
def mix(a: Lanes, b: Lanes, share: Lanes) -> Lanes:
    return multiply_add(b - a, share, a)


@inlined
def add(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def subtract(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def multiply(a: Triple, b: Triple) -> Triple:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def scale(a: Triple, factor: Lanes) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def add_scaled(a: Triple, b: Triple, factor: Lanes) -> Triple:
    return (
        multiply_add(b[0], factor, a[0]),
        multiply_add(b[1], factor, a[1]),
        multiply_add(b[2], factor, a[2]),
    )


@inlined
def blend(a: Triple, b: Triple, share: Lanes) -> Triple:
    return mix(a[0], b[0], share), mix(a[1], b[1], share), mix(a[2], b[2], share)


@inlined
def dot(a: Triple, b: Triple) -> Lanes:
    return multiply_add(a[2], b[2], multiply_add(a[1], b[1], a[0] * b[0]))


@inlined
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def unit(a: Triple) -> Triple:
    return scale(a, 1.0 / sqrt(dot(a, a) + 1e-30))


@inlined
def row(table: np.ndarray, index: int) -> Triple:
    return table[index, 0], table[index, 1], table[index, 2]


@inlined
def evaluate(line: Triple, x: Lanes, y: Lanes) -> Lanes:
    """a * x + b * y + c."""
    return multiply_add(line[0], x, multiply_add(line[1], y, line[2]))


@inlined
def apply_row(matrix: np.ndarray, index: int, point: Triple) -> Lanes:
    x, y, z = point
    return evaluate(
        (matrix[index, 0], matrix[index, 1], multiply_add(matrix[index, 2], z, matrix[index, 3])), x, y
    )


@inlined
def transform(matrix: np.ndarray, point: Triple) -> Triple:
    """Apply a (3, 4) matrix."""
    return apply_row(matrix, 0, point), apply_row(matrix, 1, point), apply_row(matrix, 2, point)
