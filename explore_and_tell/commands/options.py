"""Options and argument types that several commands share."""

import argparse
from pathlib import Path

from explore_and_tell.resources import DEFAULT_DATA, DEFAULT_MODEL, model_folder


def add_assets(parser: argparse.ArgumentParser) -> None:
    """Adds `--assets`; read it with `asset_sources`."""
    parser.add_argument(
        "--assets",
        action="append",
        metavar="SRC",
        help="where objects come from: `builtin` (the default) or a collection of meshes; may be repeated",
    )


def asset_sources(args: argparse.Namespace) -> tuple[str, ...]:
    return tuple(args.assets or ["builtin"])


def add_renderer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--renderer", choices=("fast", "kubric", "kubric-draft"), default="fast", help="default: fast"
    )


def add_model(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    parser.add_argument(
        "--model",
        type=model_folder,
        default=DEFAULT_MODEL,
        metavar="DIR|open",
        help="a CaBOT checkpoint's folder, or `open`: the best one, which downloads 1.6 GB of public models "
        "(default: the embedded one, which needs no download)",
    )


def add_names(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    """Adds `--names`; read it with `given_names`."""
    parser.add_argument(
        "--names",
        action="append",
        metavar="a,b|FILE",
        help="further words for the open model to say: between commas, or one on each line of a file",
    )


def given_names(args: argparse.Namespace) -> tuple[str, ...]:
    from explore_and_tell.names import checked_names, read_names

    given = [name for argument in args.names or () for name in read_names(argument)]
    return checked_names(given, "--names") if given else ()


def add_device(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    """`load_cabot` and `Settings` take its value as it is, "auto" included."""
    parser.add_argument(
        "--device", default="cpu", help="such as cuda, or auto: a GPU if there is one (default: cpu)"
    )


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=DEFAULT_DATA,
        metavar="DIR",
        help="a dataset's folder (default: the one that ships with the package)",
    )


def add_episode_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules", choices=("physical", "published"), default="physical", help="movement (default: physical)"
    )
    parser.add_argument(
        "--start",
        choices=("centred", "lost"),
        default="centred",
        help="start facing the scene (centred, the default) or in a random direction",
    )


def positive_int(text: str) -> int:
    return _whole_number(text, 1)


def non_negative_int(text: str) -> int:
    return _whole_number(text, 0)


def _whole_number(text: str, lowest: int) -> int:
    if not text.strip().isdecimal() or int(text) < lowest:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {lowest}")
    return int(text)
