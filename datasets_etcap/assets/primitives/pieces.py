"""The convex pieces that stand for an object's primitives in a collision."""

import itertools
from collections import defaultdict

import numpy as np
from scipy.spatial import ConvexHull

from datasets_etcap.assets.asset import Geometry
from datasets_etcap.assets.primitives.primitive import APART, DETAIL, Primitive

TOLERANCE = 0.003  # metres that the visible surface may stand out of its piece, unless MAX_POINTS is reached
MAX_POINTS = 64
_DIRECTIONS = np.array(
    [way for way in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, way)) in (1, 3)]
)


def _outermost(points: np.ndarray) -> np.ndarray:
    """A few of the points, whose hull comes close to that of them all."""
    points = points[ConvexHull(points).vertices]
    if len(points) <= 16:
        return points
    chosen = set(((points / np.ptp(points, axis=0)) @ _DIRECTIONS.T).argmax(axis=0).tolist()) | {0, 1, 2, 3}
    while len(chosen) < MAX_POINTS:
        planes = ConvexHull(points[sorted(chosen)], qhull_options="QJ").equations
        heights = points @ planes[:, :3].T + planes[:, 3]
        gaps = heights.max(axis=0)
        worst = np.argsort(-gaps)[: min(12, MAX_POINTS - len(chosen))]
        missing = set(heights.argmax(axis=0)[worst[gaps[worst] > TOLERANCE]].tolist()) - chosen
        if not missing:
            break
        chosen |= missing
    return points[sorted(chosen)]


def _hollow(points: np.ndarray, around: np.ndarray, walls: int) -> list[np.ndarray]:
    """The floor and walls of an upright lathe, whose first and last rings lie on its axis."""
    off_axis = np.abs(points[:, :2] - points[0, :2]).max(axis=1) > 1e-6
    sectors = [off_axis & (np.abs(around * walls - wall - 0.5) < 0.501) for wall in range(walls)]
    return [points[points[:, 2] <= points[-1, 2] + 1e-6], *(points[sector] for sector in sectors)]


def convex_pieces(
    primitives: tuple[Primitive, ...], geometry: Geometry, vertex_starts: np.ndarray
) -> list[np.ndarray]:
    pieces, shared = [], defaultdict(list)
    for primitive, (start, end) in zip(primitives, itertools.pairwise(vertex_starts), strict=True):
        points = geometry.vertices[start:end].astype(np.float64)
        if primitive.piece == APART:
            pieces += np.split(points, primitive.copies)
        elif primitive.piece < APART:
            pieces += _hollow(points, geometry.uv[start:end, 0], -primitive.piece)
        elif primitive.piece != DETAIL:
            shared[primitive.piece].append(points)
    return [_outermost(points) for points in [*map(np.concatenate, shared.values()), *pieces]]
