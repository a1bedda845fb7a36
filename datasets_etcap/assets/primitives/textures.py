"""Small procedural textures. Like the tessellation, they belong to the scene format's version."""

import hashlib
from collections.abc import Callable
from functools import lru_cache

import numpy as np

SIZE = 64
_V, _U = (np.mgrid[SIZE - 1 : -1 : -1, :SIZE] + 0.5) / SIZE
_INKS = np.array(
    [
        [215, 35, 35],
        [250, 205, 30],
        [30, 90, 200],
        [35, 150, 65],
        [245, 130, 25],
        [130, 55, 170],
        [25, 25, 28],
    ]
)
_WHITE = np.array([245, 245, 242])


def _shaded(rgb: np.ndarray, tone: np.ndarray) -> np.ndarray:
    return rgb * (tone / tone.mean())[..., None]


def _patch(left: float, bottom: float, width: float, height: float) -> np.ndarray:
    return (left <= _U) & (left + width > _U) & (bottom <= _V) & (bottom + height > _V)


def _contrast(rgb: np.ndarray) -> np.ndarray:
    return _INKS[-1] if rgb @ (0.3, 0.6, 0.1) > 150 else _WHITE


def _ink(draw: float) -> np.ndarray:
    return _INKS[int(draw * len(_INKS))]


def _grain(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    wave = _V + 0.02 * np.sin(2 * np.pi * (_U + 2 * _V + draws[0]))
    tone = sum(np.sin(2 * np.pi * (lines * wave + draws[lines])) for lines in (4, 9, 15))
    return _shaded(rgb, 1 + 0.04 * np.asarray(tone))


def _weave(rgb: np.ndarray, _: np.ndarray) -> np.ndarray:
    over = (np.floor(_U * 32) + np.floor(_V * 8)) % 2
    return _shaded(rgb, 0.72 + 0.28 * over * np.sin(np.pi * (_V * 8 % 1)))


def _checks(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    return _shaded(rgb, 1 - 0.12 * (_U * 8 % 1 < 0.4) - 0.12 * (draws[0] < 0.6) * (_V * 8 % 1 < 0.4))


def _grille(rgb: np.ndarray, _: np.ndarray) -> np.ndarray:
    return _shaded(rgb, 1 - 0.45 * ((_U * 16 % 1 < 0.5) & (_V * 16 % 1 < 0.5)))


def _bricks(rgb: np.ndarray, _: np.ndarray) -> np.ndarray:
    mortar = (_V * 16 % 1 < 0.25) | ((_U * 8 + np.floor(_V * 16) / 2) % 1 < 0.125)
    return _shaded(rgb, 1 - 0.22 * mortar)


def _print(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Packaging: a title, an emblem and small print, on a ground that keeps most of the area."""
    picture = np.tile(rgb, (SIZE, SIZE, 1))
    letters = draws[(_U * 21).astype(int)] > 0.22
    picture[_patch(0.12, 0.74, 0.76, 0.13) & letters] = _contrast(rgb)
    distance = np.hypot(_U - 0.35 - 0.3 * draws[22], _V - 0.43)
    picture[distance < 0.21] = _contrast(rgb)
    picture[distance < 0.16] = _ink(draws[23])
    picture[_patch(0.1, 0.08, 0.3 + 0.5 * draws[24], 0.06)] = _ink(draws[25])
    return picture


def _label(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The print, twice around a round container."""
    return np.tile(_print(rgb, draws), (1, 2, 1))


def _squares(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A game's board: a track of coloured squares around the edge."""
    picture = np.tile(rgb, (SIZE, SIZE, 1))
    column, row = (_U * 8).astype(int), (_V * 8).astype(int)
    track = (
        (np.maximum(np.abs(_U - 0.5), np.abs(_V - 0.5)) > 0.375) & (_U * 8 % 1 > 0.125) & (_V * 8 % 1 > 0.125)
    )
    picture[track] = _INKS[(column + 2 * row + int(draws[0] * 7)) % 7][track]
    picture[np.abs(_U - 0.5) + np.abs(_V - 0.5) < 0.18] = _contrast(rgb)
    return picture


def _desktop(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    picture = _shaded(rgb, 0.8 + 0.4 * _V)
    left, bottom = 0.15 + 0.4 * draws[0], 0.2 + 0.25 * draws[1]
    picture[_patch(left, bottom, 0.36, 0.42)] = _WHITE
    picture[_patch(left, bottom + 0.36, 0.36, 0.06) | (_V < 0.07)] = (70, 72, 80)
    picture[_patch(0.03, 0.4, 0.05, 0.56) & (_V * 6 % 1 > 0.5)] = _INKS[1]
    return picture


def _icons(rgb: np.ndarray, draws: np.ndarray) -> np.ndarray:
    picture = _shaded(rgb, 0.8 + 0.4 * _V)
    tiles = (np.abs(_U * 4 % 1 - 0.5) < 0.28) & (np.abs(_V * 7 % 1 - 0.5) < 0.26)
    index = (_U * 4).astype(int) + 4 * (_V * 7).astype(int)
    picture[tiles] = np.vstack([_INKS[:-1], _WHITE])[(draws[index] * 7).astype(int)][tiles]
    return picture


PATTERNS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    pattern.__name__[1:]: pattern
    for pattern in (_grain, _weave, _checks, _grille, _bricks, _print, _label, _squares, _desktop, _icons)
}


@lru_cache(maxsize=256)
def texture(pattern: str, colour: str, seed: int) -> np.ndarray:
    """(height, width, 3) uint8: a pattern on a ground of this hexadecimal colour."""
    # A hash, because the streams of random generators may change between releases of numpy.
    draws = np.frombuffer(hashlib.sha256(str(seed).encode()).digest(), dtype=np.uint8) / 256
    picture = PATTERNS[pattern](np.array(list(bytes.fromhex(colour)), dtype=float), draws)
    return np.clip(picture + 0.501, 0, 255).astype(np.uint8)
