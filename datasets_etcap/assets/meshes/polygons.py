"""Cutting polygons, convex or not, into triangles."""

import mapbox_earcut
import numpy as np


def triangulate(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(T, 3) indices into `points`, which holds each polygon's corners in turn; `sizes` counts them."""
    starts = np.cumsum(sizes) - sizes
    triangles = [np.empty((0, 3), int)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = starts[sizes == size, None] + np.arange(size)
        spokes = points[polygons[:, 1:]] - points[polygons[:, :1]]
        areas = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = areas.sum(axis=1)
        # A fan from the first corner is right unless one of its triangles faces backwards.
        folds = (np.einsum("ptx,px->pt", areas, normals) < 0).any(axis=1)
        triangles.append(polygons[~folds][:, fan(size)].reshape(-1, 3))
        for polygon, normal in zip(polygons[folds], normals[folds], strict=True):
            triangles.append(polygon[_clip_ears(points[polygon], normal)])
    return np.concatenate(triangles)


def fan(size: int) -> np.ndarray:
    second = np.arange(1, size - 1)
    return np.stack([0 * second, second, second + 1], axis=1)


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1), dtype=float)
    ears = (
        mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(int)
    )
    a, b, c = points[ears.T]
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], ears[:, ::-1], ears)
