"""Textures that are clamped or mirrored, for renderers whose textures only repeat."""

from typing import Literal

import numpy as np

from datasets_etcap.assets.meshes.triangles import Patch

Wrap = Literal["repeat", "clamp", "mirror"]

_SLACK = 1e-3  # of a texture's side: so little beyond its edge is rounding, and not worth a cut


def doubled(texture: np.ndarray, wraps: tuple[Wrap, Wrap]) -> np.ndarray:
    """The texture, with its mirror image beside it along each mirrored axis."""
    if wraps[0] == "mirror":
        texture = np.concatenate([texture, texture[:, ::-1]], axis=1)
    return np.concatenate([texture[::-1], texture]) if wraps[1] == "mirror" else texture


def wrapped(patch: Patch, wraps: tuple[Wrap, Wrap]) -> Patch:
    """The patch with coordinates that give these wraps along u and v. Its texture must be `doubled`."""
    if patch.surface.texture is None:
        return patch
    rows = np.dstack([patch.uv, patch.corners])
    for axis, wrap in enumerate(wraps):
        if wrap == "mirror":
            rows[..., axis] /= 2
        elif wrap == "clamp":
            rows = _cut(_cut(rows, axis, 0.0), axis, 1.0)
            half_texel = 0.5 / patch.surface.texture.shape[1 - axis]
            rows[..., axis] = rows[..., axis].clip(half_texel, 1 - half_texel)
    return Patch(rows[..., 2:], rows[..., :2], patch.surface)


def _cut(rows: np.ndarray, column: int, level: float) -> np.ndarray:
    """Each triangle in which that column passes `level` becomes three in which it does not."""
    heights = rows[..., column] - level
    crosses = (heights.min(axis=1) < -_SLACK) & (heights.max(axis=1) > _SLACK)
    above = heights[crosses] > 0
    alone = (above == (above.sum(axis=1, keepdims=True) == 1)).argmax(axis=1)
    a, b, c = (rows[crosses][np.arange(len(alone)), (alone + step) % 3] for step in range(3))
    ab, ac = (a + (end - a) * ((level - a[:, column]) / (end - a)[:, column])[:, None] for end in (b, c))
    pieces = (np.stack(corners, axis=1) for corners in ((a, ab, ac), (ab, b, c), (ab, c, ac)))
    return np.concatenate([rows[~crosses], *pieces])
