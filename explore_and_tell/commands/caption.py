"""Write one paragraph from your own views of a scene."""

import argparse
from pathlib import Path

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output, report_progress
from explore_and_tell.commands.startup import seldom_collecting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images",
        nargs="+",
        type=Path,
        metavar="IMAGE",
        help="1 to 13 views of one scene, in any colour mode; each at most 120 megapixels and 256 MB",
    )
    options.add_model(parser)
    options.add_names(parser)
    options.add_device(parser)


@seldom_collecting()
def run(args: argparse.Namespace) -> Output:
    import numpy as np

    from datasets_etcap.errors import InputError
    from datasets_etcap.simulator.world import MAX_VIEWS
    from explore_and_tell.checkpoint import check_takes_names, load_cabot
    from explore_and_tell.pictures import read_picture

    if len(args.images) > MAX_VIEWS:
        raise InputError(
            f"{len(args.images)} pictures are more than the limit of {MAX_VIEWS} views of a scene"
        )
    names = options.given_names(args)
    check_takes_names(args.model, names)
    pictures = [np.asarray(read_picture(path)) for path in args.images]

    report_progress("Loading CaBOT")
    from explore_and_tell.agents.cabot import CabotCaptionerAgent

    captioner = CabotCaptionerAgent(*load_cabot(args.model, args.device, names))
    perceived = [captioner.perceive(pictures)]
    (paragraph,) = captioner.write(perceived)
    # A captioner that reads a grid has no list of objects.
    objects = [
        {"category": item.category, "colour": item.colour, "confidence": round(item.confidence, 3)}
        for item in (captioner.detect(perceived)[0] if captioner.lists_objects else ())
    ]
    data = {"paragraph": paragraph, "images": [str(path) for path in args.images]}
    return Output(data | {"objects": objects if captioner.lists_objects else None}, paragraph)
