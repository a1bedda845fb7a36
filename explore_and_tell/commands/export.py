"""Write the dataset, model, metrics and Space as Hub-shaped folders."""

import argparse
from pathlib import Path

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="gets etcap/, metrics/ and space/; your own files are kept"
    )
    options.add_data(parser)
    options.add_model(parser)
    options.add_stored_pictures(parser)


def run(args: argparse.Namespace) -> Output:
    from explore_and_tell.hub.export import export
    from explore_and_tell.hub.repositories import left_out_lines, repositories

    exported = list(repositories(options.data_to_publish(args), args.model))
    written = export(exported, args.folder)
    folders = {repository.name: str(args.folder / repository.folder) for repository in exported}
    lines = [f"  {repository.part:8} {folders[repository.name]}" for repository in exported]
    summary = f"Wrote {written} files:" if written else "Already up to date:"
    warnings = left_out_lines(exported)
    result = {"folders": folders, "files_written": written, "warnings": warnings}
    return Output(result, "\n".join([summary, *lines, *warnings]))
