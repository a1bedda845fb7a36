"""The word that a person would use for a colour."""

from collections.abc import Sequence

import numpy as np

from datasets_etcap.assets.asset import COLOURS


def _word_indices(rgbs: np.ndarray) -> np.ndarray:
    red, green, blue = rgbs.T
    value = rgbs.max(axis=1)
    chroma = value - rgbs.min(axis=1)
    saturation = chroma / np.maximum(value, 1e-9)
    sextant = np.select(
        [value == red, value == green], [green - blue, blue - red + 2 * chroma], red - green + 4 * chroma
    )
    hue = 60 * sextant / np.maximum(chroma, 1e-9) % 360
    neutral = (saturation < 0.13) | (chroma < 0.08)
    reddish = (hue < 14) | (hue >= 340)
    warm = ~reddish & (hue < 68)
    rules = [  # the first that holds gives the word
        ("black", (value < 0.14) | (neutral & (value < 0.25))),
        ("white", neutral & (value > 0.82)),
        ("grey", neutral | ((saturation < 0.25) & (value < 0.62))),
        ("pink", reddish & (saturation < 0.52) & (value > 0.68)),
        ("brown", (hue < 14) & (saturation < 0.58) & (value < 0.6)),
        ("red", reddish),
        ("beige", warm & (saturation < 0.42) & (value > 0.62)),
        ("yellow", warm & (hue >= 42) & (value > 0.64)),
        ("orange", warm & (hue < 42) & (saturation > 0.6) & (value > 0.76)),
        ("beige", warm & (value > 0.8)),
        ("brown", warm & (hue < 52)),
        ("green", hue < 176),
        ("blue", hue < 255),
        ("purple", (hue < 305) | (value < 0.62)),
    ]
    return np.select(
        [holds for _, holds in rules], [COLOURS.index(word) for word, _ in rules], COLOURS.index("pink")
    )


def colour_shares(rgbs: np.ndarray | Sequence, weights: np.ndarray | Sequence[float]) -> dict[str, float]:
    """The share of the weight that each colour word has, the largest first. `rgbs` is (N, 3) sRGB in [0, 1]."""
    indices = _word_indices(np.asarray(rgbs, dtype=np.float64).reshape(-1, 3))
    totals = np.bincount(indices, weights=weights, minlength=len(COLOURS))
    order = np.argsort(-totals, kind="stable")
    return {COLOURS[index]: float(totals[index] / totals.sum()) for index in order if totals[index] > 0}


def main_colour(rgbs: np.ndarray | Sequence, weights: np.ndarray | Sequence[float]) -> str:
    """The word with the most weight. Words vote, because the mean of red and white patches is a false pink."""
    return next(iter(colour_shares(rgbs, weights)), "grey")
