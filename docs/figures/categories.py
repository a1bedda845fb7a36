"""Draw a contact sheet of the built-in library with the fast renderer."""

import argparse
import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from datasets_etcap.assets.builtin import builtin_asset
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.files import atomic_path
from explore_and_tell.drawing.contact_sheet import portrait

TILE, CAPTION, TILES_ACROSS = 150, 20, 12


def contact_sheet(categories: list[str], instances: int) -> Image.Image:
    across = max(TILES_ACROSS // instances, 1)
    size = (across * instances * TILE, math.ceil(len(categories) / across) * (TILE + CAPTION))
    sheet = Image.new("RGB", size, "white")
    for index, category in enumerate(categories):
        left, top = index % across * instances * TILE, index // across * (TILE + CAPTION)
        ImageDraw.Draw(sheet).text((left + 4, top + 2), category, "black", ImageFont.load_default(14))
        for instance in range(instances):
            sheet.paste(
                portrait(builtin_asset(category, instance), TILE), (left + instance * TILE, top + CAPTION)
            )
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("categories", nargs="*", default=list(CATEGORIES))
    parser.add_argument("--instances", type=int, default=2, help="how many of each category")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "images" / "categories.jpg")
    args = parser.parse_args()
    with atomic_path(args.out) as scratch:
        contact_sheet(args.categories, args.instances).save(scratch, quality=85)


if __name__ == "__main__":
    main()
