"""Read every mesh of a source: list its objects and the files left out, and draw a contact sheet."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explore_and_tell.commands.output import Output

if TYPE_CHECKING:
    from datasets_etcap.assets.inventory import UsableObject

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SRC", help="what --assets takes: a mesh folder, a manifest, a .sh3f or `builtin`"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("contact_sheet.png"),
        metavar="FILE",
        help="the contact sheet, as PNG or JPEG (default: contact_sheet.png)",
    )


def run(args: argparse.Namespace) -> Output:
    from tqdm import tqdm

    from datasets_etcap.assets.inventory import UsableObject, take_inventory
    from datasets_etcap.errors import InputError
    from explore_and_tell.drawing.contact_sheet import ContactSheets

    if args.out.suffix.lower() not in _PICTURE_SUFFIXES or args.out.is_dir():
        raise InputError(f"{args.out}: the contact sheet must be a {' or '.join(_PICTURE_SUFFIXES)} file")
    sheets = ContactSheets(args.out)
    objects, skipped = [], []
    for found in tqdm(take_inventory(args.source), unit=" files", delay=1, leave=False, disable=None):
        if isinstance(found, UsableObject):
            objects.append(row := _describe(found))
            sheets.add(found.asset, [row["id"], f"{row['colour']} {row['category']}", _size(row)])
        else:
            skipped.append({"path": str(found.path), "reason": found.reason})
    sheets.finish()

    reasons = [f"{file['path']}: {file['reason']}" for file in skipped]
    if not objects:
        raise InputError("; ".join([f"{args.source}: holds no mesh that can be used", *reasons[:3]]))
    written = list(map(str, sheets.paths))
    lines = [
        *_table(objects),
        *(f"skipped {reason}" for reason in reasons),
        f"objects: {len(objects):,}; files skipped: {len(skipped):,}; contact sheet: {', '.join(written)}",
    ]
    return Output({"objects": objects, "skipped": skipped, "sheets": written}, "\n".join(lines))


def _describe(found: "UsableObject") -> dict[str, Any]:
    asset = found.asset
    low, high = asset.bounds()
    return {
        "source": asset.source,
        "id": asset.id,
        "path": found.path and str(found.path),
        "category": asset.category,
        "size": (high - low).round(4).tolist(),
        "colour": asset.appearance.colour,
        "triangles": len(asset.geometry().faces),
        "warnings": found.warnings,
    }


def _size(row: dict[str, Any]) -> str:
    return " x ".join(f"{side:.2f}" if side >= 0.1 else f"{side:.3f}" for side in row["size"]) + " m"


def _table(objects: list[dict[str, Any]]) -> list[str]:
    rows = [("category", "size (x, y, height)", "colour", "id")]
    rows += [(row["category"], _size(row), row["colour"], row["id"]) for row in objects]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
