"""How wide a mesh is, whichever way it faces."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

_SAME_AREA = 1.001
_MOST_DIRECTIONS = 720


def footprint_sides(vertices: np.ndarray) -> tuple[float, float]:
    """The longer and the shorter side of the smallest rectangle around the vertices, seen from above."""
    points = vertices[:, :2].astype(float)
    try:
        outline = points[ConvexHull(points).vertices]
    except QhullError:  # an upright sheet, whose footprint is a line
        return float(np.linalg.norm(np.ptp(points, axis=0))), 0.0
    # That rectangle lies along an edge of the outline.
    edges = np.roll(outline, 1, axis=0) - outline
    lengths = np.linalg.norm(edges, axis=1)
    along = (edges / lengths[:, None])[np.argsort(-lengths)[:_MOST_DIRECTIONS]]
    across = along[:, ::-1] * (-1, 1)
    shorter, longer = np.sort([np.ptp(outline @ axes.T, axis=0) for axes in (along, across)], axis=0)
    # Several may be as small, as around a triangle, and rounding must not choose among them.
    best = np.where(shorter * longer <= (shorter * longer).min() * _SAME_AREA, longer, np.inf).argmin()
    return float(longer[best]), float(shorter[best])
