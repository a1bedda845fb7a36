"""The paint, paper, boards and tiles of a room's walls and floor, as pictures that repeat."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

REPEAT = 1.6  # metres that one picture spans
_SIDE = 256
_DOWN, _ACROSS = np.indices((_SIDE, _SIDE)) / _SIDE


class Finish(NamedTuple):
    pattern: str  # one of PATTERNS
    rgb: tuple[float, float, float]  # sRGB in [0, 1]
    seed: int = 0


@lru_cache(maxsize=16)
def finish_texture(finish: Finish) -> np.ndarray:
    """(256, 256, 3) uint8 sRGB."""
    tone = PATTERNS[finish.pattern](np.random.default_rng(finish.seed))
    return (255 * np.clip(tone[..., None] * finish.rgb, 0, 1)).astype(np.uint8)


def _noise(rng: np.random.Generator, across: int, down: int) -> np.ndarray:
    """About -1 to 1, smooth over so many patches each way, and without a seam."""
    patches = np.pad(rng.uniform(-1, 1, (down, across)).astype(np.float32), 2, "wrap")
    box = (2, 2, across + 2, down + 2)
    return np.asarray(Image.fromarray(patches).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC, box))


def _slabs(rng: np.random.Generator, across: int, down: int, shifts: np.ndarray, joint: float) -> np.ndarray:
    """Rows of slabs, each of its own tone, with joints of the tone `joint`."""
    row = (_DOWN * down).astype(int)
    along = (_ACROSS * across + shifts[row]) % across
    tones = 1 + rng.uniform(0.02, 0.1) * rng.uniform(-1, 1, (down, across))
    is_joint = (along % 1 < 1.5 * across / _SIDE) | (_DOWN * down % 1 < 1.5 * down / _SIDE)
    return np.where(is_joint, joint, tones[row, along.astype(int)])


def _plaster(rng: np.random.Generator) -> np.ndarray:
    return 1 + 0.015 * _noise(rng, 6, 6) + 0.015 * _noise(rng, 64, 64)


def _stripes(rng: np.random.Generator) -> np.ndarray:
    is_dark = _ACROSS * rng.choice([4, 8, 16]) % 1 < rng.uniform(0.15, 0.5)
    return _plaster(rng) - rng.uniform(0.05, 0.16) * is_dark


def _dots(rng: np.random.Generator) -> np.ndarray:
    waves = 2 * np.pi * rng.choice([4, 6, 8])
    is_dot = np.cos(waves * _ACROSS) * np.cos(waves * _DOWN) > rng.uniform(0.5, 0.85)
    return _plaster(rng) + rng.choice([-0.14, 0.1]) * is_dot


def _bricks(rng: np.random.Generator) -> np.ndarray:
    return _slabs(rng, 6, 16, np.arange(16) % 2 / 2, rng.choice([0.75, 1.15])) + 0.04 * _noise(rng, 64, 64)


def _tiles(rng: np.random.Generator) -> np.ndarray:
    count = int(rng.choice([2, 4, 8]))
    return _slabs(rng, count, count, np.zeros(count), rng.uniform(0.65, 0.85)) + 0.03 * _noise(rng, 16, 16)


def _checks(rng: np.random.Generator) -> np.ndarray:
    is_dark = ((_ACROSS * 4).astype(int) + (_DOWN * 4).astype(int)) % 2
    return _plaster(rng) - rng.uniform(0.12, 0.35) * is_dark


def _boards(rng: np.random.Generator) -> np.ndarray:
    count = int(rng.choice([8, 12, 16]))
    tone = _slabs(rng, int(rng.integers(1, 3)), count, rng.random(count), 0.7) + 0.05 * _noise(rng, 6, 128)
    return tone.T if rng.random() < 0.5 else tone


def _carpet(rng: np.random.Generator) -> np.ndarray:
    return 1 + 0.03 * _noise(rng, 8, 8) + 0.08 * _noise(rng, 128, 128)


# Stored scenes name these, so what one draws from a seed must not change.
PATTERNS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "plaster": _plaster,
    "stripes": _stripes,
    "dots": _dots,
    "bricks": _bricks,
    "tiles": _tiles,
    "checks": _checks,
    "boards": _boards,
    "carpet": _carpet,
}
