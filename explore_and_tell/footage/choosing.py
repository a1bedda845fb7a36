"""From a long input, the few views worth describing: sharp ones that differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

GLANCE_SIDE = 384  # large enough for blur to show
_LAYOUT_SIDE = 16
_SAME_VIEW = 1.5  # levels of 255 between two layouts: noise and compression do as much


class Glance(NamedTuple):
    sharpness: float
    layout: np.ndarray  # its colours on a coarse grid


def glance_at(picture: Image.Image) -> Glance:
    """`picture` is in RGB, and about `GLANCE_SIDE` pixels a side."""
    grey = np.asarray(picture.convert("L"), np.float32)
    # The lesser of the two directions, since a moving camera smears only along its way.
    bends = [np.diff(grey, 2, axis) for axis in (0, 1)]
    sharpness = min(float(np.square(bend).mean()) if bend.size else 0.0 for bend in bends)
    layout = picture.resize((_LAYOUT_SIDE, _LAYOUT_SIDE), Image.Resampling.BOX)
    return Glance(sharpness, np.asarray(layout, np.float32).ravel())


def choose_views(glances: Sequence[Glance], count: int) -> list[int]:
    """At most `count` indices, in order. It drops the view that adds least, again and again."""
    layouts = np.stack([each.layout for each in glances]).astype(np.float64)
    lengths = np.square(layouts).sum(1)
    distances = np.sqrt((lengths[:, None] + lengths - 2 * layouts @ layouts.T).clip(0) / layouts.shape[1])
    np.fill_diagonal(distances, np.inf)
    sharpness = np.array([each.sharpness for each in glances]) + 1e-6
    # Blur costs much, and more detail than is usual earns little.
    worth = sharpness / (sharpness + np.median(sharpness))
    kept = np.ones(len(glances), bool)
    while kept.sum() > 1:
        novelty = np.where(kept, distances.min(1), np.inf)
        if kept.sum() <= count:
            novelty[novelty >= _SAME_VIEW] = np.inf
            if np.isinf(novelty).all():
                break
        dropped = ((novelty + 1e-3) * worth).argmin()
        kept[dropped], distances[:, dropped] = False, np.inf
    return np.flatnonzero(kept).tolist()
