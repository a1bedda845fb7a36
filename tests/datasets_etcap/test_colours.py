from random import Random

import pytest
from PIL import ImageColor

from datasets_etcap.assets.asset import COLOURS
from datasets_etcap.assets.builtin.palette import shade
from datasets_etcap.assets.colours import colour_shares, main_colour

CSS_NAMES = {
    "black": "black",
    "white": "white snow ivory whitesmoke",
    "grey": "grey dimgrey darkgrey silver slategrey",
    "brown": "saddlebrown sienna",
    "beige": "tan wheat burlywood",
    "red": "red darkred firebrick crimson",
    "orange": "orange darkorange",
    "yellow": "yellow gold",
    "green": "green lime darkgreen forestgreen olivedrab lightgreen",
    "blue": "blue navy royalblue skyblue steelblue",
    "purple": "purple indigo darkviolet rebeccapurple",
    "pink": "pink hotpink deeppink",
}


def rgb(name):
    return [channel / 255 for channel in ImageColor.getrgb(name)]


@pytest.mark.parametrize("word", COLOURS)
def test_css_colours_get_their_everyday_word(word):
    names = CSS_NAMES[word].split()
    assert {name: main_colour([rgb(name)], [1.0]) for name in names} == dict.fromkeys(names, word)


@pytest.mark.parametrize("word", COLOURS)
def test_shades_vary_but_keep_their_word(word):
    rng = Random(0)
    shades = {shade(word, rng) for _ in range(200)}
    assert len(shades) > 30
    assert colour_shares([rgb(f"#{digits}") for digits in shades], [1] * len(shades)) == {word: 1.0}


def test_words_vote_instead_of_mixing():
    assert main_colour([rgb("red"), rgb("white")], [0.55, 0.45]) == "red"
    assert main_colour([rgb("navy"), rgb("white"), rgb("skyblue")], [3, 4, 3]) == "blue"
