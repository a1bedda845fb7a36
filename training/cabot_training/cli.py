"""The `cabot-train` command."""

import argparse
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="cabot-train")
    parser.add_argument("recipe")
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args(arguments)
    import transformers

    from cabot_training.recipe import load_recipe
    from cabot_training.run import train

    transformers.logging.disable_progress_bar()
    train(load_recipe(args.recipe, args.overrides))
    return 0
