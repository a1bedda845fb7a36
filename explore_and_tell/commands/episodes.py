"""Write a page of an evaluation's episodes, worst first, with filmstrips and marked paragraphs."""

import argparse
from pathlib import Path

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output
from explore_and_tell.resources import data_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="REPORT_DIR", help="the folder that `cabot evaluate` wrote"
    )
    parser.add_argument("--by", metavar="SCORE", help="default: object_f1, or cider for scenes without facts")
    parser.add_argument(
        "--limit", type=options.positive_int, default=100, metavar="N", help="the worst N (default: 100)"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: episodes.html in REPORT_DIR")
    parser.add_argument(
        "--data", metavar="DIR|HUB_NAME", help="where the run's dataset is now, if it has moved"
    )
    parser.add_argument(
        "--assets", action="append", metavar="SRC", help="where its real meshes are now, if they have moved"
    )


def run(args: argparse.Namespace) -> Output:
    from datasets_etcap.files import write_text
    from explore_and_tell.evaluation.episode_page import episode_page, worst_first
    from explore_and_tell.evaluation.saved_run import read_run

    saved = read_run(args.folder)
    by = args.by or ("object_f1" if "object_f1" in saved.report["scores"] else "cider")
    shown = worst_first(saved, by)[: args.limit]
    out = args.out or saved.folder / "episodes.html"
    write_text(out, episode_page(saved, shown, by, args.data and data_folder(args.data), args.assets))
    data = {
        "page": str(out),
        "by": by,
        "shown": [list(key) for key in shown],
        "episodes": len(saved.episodes),
    }
    return Output(data, f"{out} shows {len(shown):,} of {len(saved.episodes):,} episodes, worst {by} first")
