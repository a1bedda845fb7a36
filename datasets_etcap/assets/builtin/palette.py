"""Shades of each colour word, and how often kinds of object come in each."""

import colorsys
from random import Random

# Ranges of hue, saturation and value, each well inside its word. Whites and greys keep clear of the floor's grey.
_SHADES = {
    "black": ((200, 260), (0.0, 0.15), (0.07, 0.16)),
    "white": ((30, 60), (0.0, 0.03), (0.95, 0.99)),
    "grey": ((200, 230), (0.0, 0.07), (0.38, 0.56)),
    "brown": ((20, 30), (0.55, 0.75), (0.34, 0.58)),
    "beige": ((34, 42), (0.27, 0.37), (0.8, 0.89)),
    "red": ((-6, 4), (0.82, 0.94), (0.64, 0.88)),
    "orange": ((23, 31), (0.85, 0.97), (0.9, 0.98)),
    "yellow": ((49, 56), (0.76, 0.94), (0.88, 0.97)),
    "green": ((100, 150), (0.58, 0.85), (0.42, 0.72)),
    "blue": ((203, 226), (0.62, 0.9), (0.52, 0.88)),
    "purple": ((268, 286), (0.55, 0.78), (0.48, 0.74)),
    "pink": ((324, 338), (0.36, 0.52), (0.91, 0.98)),
}

# A palette is a string of colour words; a repeated word is drawn more often.
BRIGHT = "red red blue blue green green yellow orange purple pink"
ANY = f"{BRIGHT} yellow orange black black white white grey"
CLOTH = f"{BRIGHT} grey grey brown beige beige black white"
DEVICE = "black black black black grey grey white white red blue"
APPLIANCE = "white white white white grey grey black red blue beige"
TIMBER = "brown brown brown beige"
PAINTED = "white white white black black grey grey red blue green yellow"


def shade(word: str, rng: Random) -> str:
    """Six hexadecimal digits of a colour that anyone would call `word`."""
    hue, saturation, value = (low + (high - low) * rng.random() for low, high in _SHADES[word])
    return bytes(
        round(255 * channel) for channel in colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)
    ).hex()
