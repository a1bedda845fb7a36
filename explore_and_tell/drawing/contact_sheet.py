"""Labelled pictures of many objects, side by side."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from datasets_etcap.assets.asset import Asset
from datasets_etcap.files import atomic_path
from datasets_etcap.simulator.rendering import open_renderer
from datasets_etcap.simulator.scene import Scene, SceneObject
from datasets_etcap.simulator.world import look_at

TILES_PER_SHEET = 100
TILES_ACROSS = 10
PICTURE_SIDE = 160

_MARGIN, _LINE_HEIGHT, _FONT_SIZE = 4, 15, 12
_TOWARDS_CAMERA = np.array([0.45, -0.76, 0.47])
_RADII_AWAY = 3.05  # so that the object fills the picture


def portrait(asset: Asset, side: int) -> Image.Image:
    """The object alone on the floor, from the front right."""
    centre = asset.bounds().mean(axis=0)
    radius = np.linalg.norm(asset.geometry().vertices - centre, axis=1).max()
    pose = look_at(centre + _RADII_AWAY * radius * _TOWARDS_CAMERA, centre)
    views = open_renderer(Scene((SceneObject(asset),))).render([pose], size=2 * side)
    return Image.fromarray(views.rgb[0]).reduce(2)


class ContactSheets:
    """Writes `path`, and then `-2`, `-3` and so on beside it as each sheet fills."""

    def __init__(self, path: Path) -> None:
        self.paths: list[Path] = []
        self._first = path
        self._tiles: list[Image.Image] = []

    def add(self, asset: Asset, labels: Sequence[str]) -> None:
        size = (PICTURE_SIDE + 2 * _MARGIN, PICTURE_SIDE + 3 * _MARGIN + len(labels) * _LINE_HEIGHT)
        tile = Image.new("RGB", size, "white")
        tile.paste(portrait(asset, PICTURE_SIDE), (_MARGIN, _MARGIN))
        draw, font = ImageDraw.Draw(tile), ImageFont.load_default(_FONT_SIZE)
        for row, label in enumerate(labels):
            text = "".join(letter if letter.isprintable() else "?" for letter in label)
            while draw.textlength(text, font) > PICTURE_SIDE:  # names differ most at their ends
                text = "..." + text[4:]
            draw.text((_MARGIN, PICTURE_SIDE + 2 * _MARGIN + row * _LINE_HEIGHT), text, "black", font)
        self._tiles.append(tile)
        if len(self._tiles) == TILES_PER_SHEET:
            self.finish()

    def finish(self) -> None:
        """Write the sheet in hand, if it holds anything."""
        if not self._tiles:
            return
        (width, height), across = self._tiles[0].size, min(len(self._tiles), TILES_ACROSS)
        sheet = Image.new("RGB", (across * width, math.ceil(len(self._tiles) / across) * height), "white")
        for index, tile in enumerate(self._tiles):
            sheet.paste(tile, (index % across * width, index // across * height))
        path = (
            self._first.with_stem(f"{self._first.stem}-{len(self.paths) + 1}") if self.paths else self._first
        )
        with atomic_path(path) as scratch:
            sheet.save(scratch)
        self.paths.append(path)
        self._tiles.clear()
