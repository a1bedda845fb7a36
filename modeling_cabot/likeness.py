"""Whether pictures are of the simulator's world, which is all that our own finder knows: a bare grey floor."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

_SIDE = 64
_FLOOR_LEVELS = (135, 200)  # from shade to full light
_FLOOR_TINT = 10
_FLOOR_GRAIN = 2
_LEAST_FLOOR = 0.3
_LEAST_FLOOR_IF_OBLONG = 0.6  # the simulator's pictures are square, and a camera's seldom are


def floor_share(picture: Image.Image) -> float:
    """How much of an RGB picture is smooth, and of the floor's grey."""
    pixels = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    level = pixels.mean(-1)
    is_grey = (
        (np.ptp(pixels, axis=-1) <= _FLOOR_TINT) & (level >= _FLOOR_LEVELS[0]) & (level <= _FLOOR_LEVELS[1])
    )
    grain = np.maximum(np.abs(np.diff(level, axis=0))[:, 1:], np.abs(np.diff(level, axis=1))[1:])
    return float((is_grey[1:, 1:] & (grain <= _FLOOR_GRAIN)).mean())


def look_rendered(pictures: Sequence[Image.Image]) -> bool:
    """A flight's close views may show no floor, so it is judged by the half of its views that show most."""
    shares = sorted(map(floor_share, pictures))
    least = _LEAST_FLOOR if all(each.width == each.height for each in pictures) else _LEAST_FLOOR_IF_OBLONG
    return float(np.mean(shares[len(shares) // 2 :])) >= least
