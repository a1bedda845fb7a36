"""Say whether one evaluation beats another: the paired difference of every score, with its interval."""

import argparse
import json
from pathlib import Path

from explore_and_tell.commands.output import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="REPORT_DIR", help="the evaluation to measure against")
    parser.add_argument(
        "later", type=Path, nargs="+", metavar="REPORT_DIR", help="others, on the same episodes"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/compare"),
        metavar="DIR",
        help="for comparison.md, comparison.json and comparison.png (default: runs/compare)",
    )


def run(args: argparse.Namespace) -> Output:
    from datasets_etcap.files import atomic_path, write_text
    from explore_and_tell.evaluation.comparison import compare_runs
    from explore_and_tell.evaluation.comparison_table import comparison_as_markdown

    comparison = compare_runs([args.first, *args.later])
    from explore_and_tell.evaluation.comparison_plot import save_comparison_plot

    table = comparison_as_markdown(comparison)
    with atomic_path(args.out / "comparison.png") as plot:
        save_comparison_plot(comparison, plot)
        write_text(args.out / "comparison.json", json.dumps(comparison, indent=1) + "\n")
        write_text(args.out / "comparison.md", table)
    text = f"{table}\nThe plot is {args.out / 'comparison.png'}; comparison.md and comparison.json lie beside it."
    return Output(comparison | {"out": str(args.out)}, text)
