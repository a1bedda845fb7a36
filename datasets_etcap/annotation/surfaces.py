"""Measuring between settled objects: what lies over what, and how far apart they are."""

from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
from scipy.spatial import cKDTree

from datasets_etcap.simulator.scene import SceneObject

_COLUMNS_ACROSS = 48  # an object's footprint is probed by this many vertical lines each way
_SURFACE_POINTS = {True: 4000, False: 400}  # for a base, and for a placing object
_SINKING = 0.015  # collision shapes are coarser than surfaces, so a resting object may dip this far


class Overlap(NamedTuple):
    """How one object lies relative to another, seen along vertical lines through the first."""

    over: float  # the share of its footprint that has the other below
    beneath: float  # the share that has the other above
    drop: float  # how far it could fall before meeting the other; infinite if it never would


class Body:
    """An object's triangles in the world."""

    def __init__(self, item: SceneObject, is_base: bool) -> None:
        geometry = item.asset.geometry()
        self.item = item
        self.is_base = is_base
        vertices = item.to_world(geometry.vertices.astype(np.float64))
        self.triangles = vertices[geometry.faces]
        self.low, self.high = vertices.min(axis=0), vertices.max(axis=0)
        self.centre = (self.low + self.high) / 2
        self._step = np.maximum((self.high - self.low)[:2] / _COLUMNS_ACROSS, 1e-6)

    def overlap(self, other: "Body") -> Overlap:
        if (self.low[:2] > other.high[:2]).any() or (other.low[:2] > self.high[:2]).any():
            return Overlap(0.0, 0.0, np.inf)
        underside, top = self._skin
        inside = np.isfinite(underside)
        if not inside.any():
            return Overlap(0.0, 0.0, np.inf)
        below, highest = self._highest(other.triangles, np.stack([underside + _SINKING, top + np.inf]))
        drops = underside[inside] - below[inside]
        covered = highest[inside] > top[inside]
        return Overlap(float(np.isfinite(drops).mean()), float(covered.mean()), float(drops.min()))

    def gap(self, other: "Body") -> float:
        """The distance between the two surfaces, from points scattered on them."""
        large, small = (self, other) if self._points.n >= other._points.n else (other, self)
        # Within a few centimetres is enough, and makes the search many times faster.
        return float(large._points.query(small._points.data, eps=0.05)[0].min())

    def offset_within(self, other: "Body") -> np.ndarray:
        """(3,): this object's centre in the other's box: 0 at its middle, ±1 at its faces."""
        low, high = other.item.asset.bounds()
        local = (self.centre - other.item.position) @ other.item.rotation
        return (2 * local - low - high) / np.maximum(high - low, 1e-6)

    @cached_property
    def rim(self) -> float:
        """The height of its top, leaving out anything slender that stands higher, such as a tap."""
        underside, top = self._skin
        return float(np.quantile(top[np.isfinite(underside)], 0.93)) if top.any() else float(self.high[2])

    @cached_property
    def _skin(self) -> tuple[np.ndarray, np.ndarray]:
        """The height of the underside (infinite off the footprint) and of the top, in each column."""
        sky = np.full((1, _COLUMNS_ACROSS, _COLUMNS_ACROSS), np.inf)
        underside = -self._highest(self.triangles * (1, 1, -1), sky)[0]
        return underside, np.nan_to_num(self._highest(self.triangles, sky)[0], neginf=0.0)

    def _highest(self, triangles: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
        return _highest_surfaces(triangles, self.low[:2] + self._step / 2, self._step, ceilings)

    @cached_property
    def _points(self) -> cKDTree:
        rng = np.random.default_rng(0)
        count = _SURFACE_POINTS[self.is_base]
        edges = self.triangles[:, 1:] - self.triangles[:, :1]
        area = np.cumsum(np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1))
        chosen = self.triangles[np.searchsorted(area, np.linspace(0, area[-1], count, endpoint=False))]
        points = np.einsum("nk,nkd->nd", rng.dirichlet((1, 1, 1), count), chosen)
        return cKDTree(points, balanced_tree=False)


@numba.njit(cache=True)
def _highest_surfaces(
    triangles: np.ndarray, origin: np.ndarray, step: np.ndarray, ceilings: np.ndarray
) -> np.ndarray:
    """For a grid of vertical lines, the highest crossing of a triangle at or below each of the ceilings."""
    layers, columns, rows = ceilings.shape
    heights = np.full(ceilings.shape, -np.inf)
    for t in range(len(triangles)):
        ax, ay = (triangles[t, 0, 0] - origin[0]) / step[0], (triangles[t, 0, 1] - origin[1]) / step[1]
        bx, by = (triangles[t, 1, 0] - origin[0]) / step[0], (triangles[t, 1, 1] - origin[1]) / step[1]
        cx, cy = (triangles[t, 2, 0] - origin[0]) / step[0], (triangles[t, 2, 1] - origin[1]) / step[1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-12:
            continue
        first_i, last_i = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        first_j, last_j = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        for i in range(max(first_i, 0), min(last_i + 1, columns)):
            for j in range(max(first_j, 0), min(last_j + 1, rows)):
                u = ((i - ax) * (cy - ay) - (cx - ax) * (j - ay)) / area
                v = ((bx - ax) * (j - ay) - (i - ax) * (by - ay)) / area
                if u < -1e-9 or v < -1e-9 or u + v > 1 + 1e-9:
                    continue
                z = (1 - u - v) * triangles[t, 0, 2] + u * triangles[t, 1, 2] + v * triangles[t, 2, 2]
                for layer in range(layers):
                    if heights[layer, i, j] < z <= ceilings[layer, i, j]:
                        heights[layer, i, j] = z
    return heights
