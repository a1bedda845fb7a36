"""The views that an account was made from, with a labelled box around each of its objects."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

_SIDES = (768, 2048)  # a picture's longer side is brought within these, so that labels can be read
# Dark enough for white text.
_COLOURS = ("#c62828", "#1565c0", "#2e7d32", "#6a1b9a", "#b34700", "#00695c", "#ad1457", "#4e342e")


class LabelledBox(NamedTuple):
    number: int  # the object's, which gives it one colour in every view
    label: str
    box: Sequence[float]  # in fractions of the picture


def box_colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def draw_boxes(picture: Image.Image, boxes: Sequence[LabelledBox]) -> Image.Image:
    side = min(max(*picture.size, _SIDES[0]), _SIDES[1])
    width, height = (max(round(length * side / max(picture.size)), 1) for length in picture.size)
    drawn = picture.resize((width, height))
    draw, font, line = ImageDraw.Draw(drawn), ImageFont.load_default(side / 48), side // 300
    placed = [
        (
            box_colour(number),
            label,
            [value * (width, height)[axis % 2] for axis, value in enumerate(box)],
        )
        for number, label, box in boxes
    ]
    for colour, _, corners in placed:
        draw.rectangle(corners, outline=colour, width=line)
    for colour, label, (left, top, _, _) in placed:  # after all the boxes, so that none crosses a label
        _, _, across, down = draw.textbbox((2 * line, line), label, font)
        left, top = max(min(left, width - across), 0), max(top - down, 0)
        draw.rectangle((left, top, left + across + line, top + down), fill=colour)
        draw.text((left + line, top), label, "white", font)
    return drawn
