"""Write one paragraph from your own pictures or video of a place."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output, report_progress
from explore_and_tell.commands.startup import seldom_collecting

if TYPE_CHECKING:
    from explore_and_tell.footage.reading import ChosenView

_ACCOUNT = "account.json"
_VIEW_FILE = re.compile(r"view-\d\d\.jpg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="pictures of one place, a folder of them, or a video",
    )
    options.add_model(parser)
    options.add_names(parser)
    options.add_device(parser)
    parser.add_argument(
        "--views",
        type=options.positive_int,
        default=13,
        metavar="N",
        help="of more pictures than this, or of a video, so many sharp views that differ are chosen (default: 13)",
    )
    parser.add_argument(
        "--kind",
        choices=("auto", "rendered", "photographs"),
        default="auto",
        help="whether the pictures are the simulator's (default: auto, which judges by its grey floor)",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help=f"for the chosen views with labelled boxes, and {_ACCOUNT}"
    )
    options.add_vlm(parser)


@seldom_collecting()
def run(args: argparse.Namespace) -> Output:
    from datasets_etcap.errors import InputError
    from explore_and_tell.checkpoint import check_takes_names, is_open
    from explore_and_tell.footage.reading import read_footage

    names, vlm = options.given_names(args), options.given_vlm(args, alone=True)
    if vlm is None:
        check_takes_names(args.model, names)
    if (args.kind != "auto" and vlm) or (args.kind == "photographs" and not is_open(args.model)):
        raise InputError(f"--kind {args.kind} needs --model open" + ", and not --vlm" * bool(vlm))
    earlier = _earlier_views(args.out) if args.out else []
    views, notes = read_footage(args.images, args.views)

    if vlm:
        import numpy as np

        from explore_and_tell.commands.vlm_alone import caption_with_vlm

        data = caption_with_vlm(vlm, args.device, [np.asarray(view.picture) for view in views])
    else:
        data = _with_cabot(args, names, views)
    data |= {
        "images": [str(path) for path in args.images],
        "views": [
            {"source": view.source, "seconds": view.seconds, "size": view.picture.size} for view in views
        ],
        "notes": [*notes, *data.get("notes", ())],
    }
    if args.out:
        _save(args.out, views, data, earlier)
    for note in data["notes"]:
        print(f"note: {note}", file=sys.stderr)
    return Output(data, data["paragraph"])


def _with_cabot(
    args: argparse.Namespace, names: Sequence[str], views: Sequence["ChosenView"]
) -> dict[str, Any]:
    from datasets_etcap.annotation.vocabulary import nouns
    from explore_and_tell.checkpoint import load_cabot

    report_progress("Loading CaBOT")
    from modeling_cabot import describe_pictures

    model, processor = load_cabot(args.model, args.device)
    report_progress("Looking")
    words = {name: nouns(name) for name in names}
    account = describe_pictures(model, processor, [view.picture for view in views], words, args.kind)
    objects = [
        {
            "category": item.category,
            "colour": item.colour,
            "confidence": round(item.confidence, 3),
            "views": list(item.boxes),
            "boxes": [[round(value, 4) for value in box] for box in item.boxes.values()],
        }
        for item in account.objects or ()
    ]
    return {
        "paragraph": account.paragraph,
        "objects": None if account.objects is None else objects,
        "notes": account.notes,
    }


def _earlier_views(folder: Path) -> list[Path]:
    """Those that an earlier run wrote there. Any other file that would be replaced is refused."""
    from datasets_etcap.errors import InputError

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, and --out takes a folder")
    present = [path for path in sorted(folder.glob("*")) if _VIEW_FILE.fullmatch(path.name)]
    try:
        ours = {view["file"] for view in json.loads((folder / _ACCOUNT).read_bytes())["views"]}
    except FileNotFoundError:
        ours = set()
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / _ACCOUNT}: is not an earlier run's; choose another --out") from None
    if foreign := [path for path in present if path.name not in ours]:
        raise InputError(
            f"{foreign[0]}: is not an earlier run's, and would be replaced; choose another --out"
        )
    return present


def _save(folder: Path, views: Sequence["ChosenView"], data: dict[str, Any], earlier: Sequence[Path]) -> None:
    from datasets_etcap.files import atomic_path
    from explore_and_tell.drawing.evidence import LabelledBox, draw_boxes

    with ExitStack() as placing:  # none replaces an earlier run's file until all are written
        for index, (view, record) in enumerate(zip(views, data["views"], strict=True)):
            boxes = [
                LabelledBox(
                    number, f"{number + 1} {item['category']}", item["boxes"][item["views"].index(index)]
                )
                for number, item in enumerate(data["objects"] or ())
                if index in item["views"]
            ]
            record["file"] = f"view-{index:02d}.jpg"
            scratch = placing.enter_context(atomic_path(folder / record["file"]))
            draw_boxes(view.picture, boxes).save(scratch, "JPEG", quality=90)
        placing.enter_context(atomic_path(folder / _ACCOUNT)).write_text(json.dumps(data, indent=1), "utf-8")
    for path in set(earlier) - {folder / record["file"] for record in data["views"]}:
        path.unlink()
