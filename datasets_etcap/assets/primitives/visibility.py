"""How much of each triangle shows from outside, so that hidden surfaces get no say in an object's words."""

import numpy as np

RAYS_PER_SIDE = 32


def visible_areas(vertices: np.ndarray, faces: np.ndarray, from_below: float) -> np.ndarray:
    """(F,): each face's area in six views along the axes.

    Cameras look down on a scene, so the view from above counts twice, and that from below `from_below` times.
    """
    low, extent = vertices.min(axis=0), np.ptp(vertices, axis=0)
    # Rays pass through whole coordinates. The uneven offset keeps them off the seams of symmetric shapes.
    corners = ((vertices - low) / extent * RAYS_PER_SIDE - (0.47, 0.52, 0.49))[faces]
    a, b, c = corners.transpose(1, 2, 0)  # each (3, F)
    first = np.ceil(np.minimum(np.minimum(a, b), c)).astype(int)
    spans = np.floor(np.maximum(np.maximum(a, b), c)).astype(int) + 1 - first
    ab, ac = b - a, c - a
    areas = np.zeros(len(faces))
    for axis, weights in enumerate([(1, 1), (1, 1), (from_below, 2)]):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        facing = ab[u] * ac[v] - ab[v] * ac[u]
        counts = spans[u] * spans[v] * (np.abs(facing) > 1e-9)
        face = np.arange(len(faces)).repeat(counts)  # one entry for each ray through a face's bounding box
        row, column = np.divmod(np.arange(len(face)) - (counts.cumsum() - counts)[face], spans[u][face])
        column, row = column + first[u][face], row + first[v][face]
        du, dv = column - a[u][face], row - a[v][face]
        s = (du * ac[v][face] - dv * ac[u][face]) / facing[face]
        t = (dv * ab[u][face] - du * ab[v][face]) / facing[face]
        hit = (s >= 0) & (t >= 0) & (s + t <= 1)
        depth = (a[axis][face] + s * ab[axis][face] + t * ac[axis][face])[hit]
        ray = (row * RAYS_PER_SIDE + column)[hit]
        order = np.argsort(ray * 2 * RAYS_PER_SIDE + depth)
        new_ray = np.diff(ray[order], prepend=-1, append=-1) != 0
        for weight, outermost in zip(weights, (new_ray[:-1], new_ray[1:]), strict=True):
            rays = np.bincount(face[hit][order][outermost], minlength=len(faces))
            areas += weight * rays * extent[u] * extent[v] / RAYS_PER_SIDE**2
    return areas
