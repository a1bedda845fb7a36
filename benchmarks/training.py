"""Training speed, peak memory and the share of time spent waiting for data, for each stage of both recipes.

Each stage takes a few real steps in a process of its own, and the first step is not counted. The paper recipe
downloads its pre-trained models. Further arguments are overrides for the recipes, such as workers=2.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from transformers.utils import logging

from cabot_training import Recipe, Trainer, load_recipe
from cabot_training.recipe import StageName
from cabot_training.run import make_accelerator
from cabot_training.stages import STAGES
from datasets_etcap.dataset import GeneratedScenes, write_dataset


def measure(recipe: Recipe, name: StageName) -> str:
    logging.disable_progress_bar()
    accelerator = make_accelerator(recipe)
    trainer = Trainer(STAGES[name](recipe), accelerator)
    trainer.train()
    waited, worked = np.mean(trainer.timings[1:], axis=0)
    if accelerator.device.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    batch = trainer.settings.batch_size
    return (
        f"{recipe.preset:<9}{name:<14}{accelerator.device.type:<8}{accelerator.mixed_precision:<6}{batch:>6}"
        f"{batch / (waited + worked):>11.2f}{peak / 1e9:>9.2f}{waited / (waited + worked):>9.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--presets", nargs="+", default=["compact", "paper"], choices=["compact", "paper"])
    parser.add_argument("--data", type=Path, help="by default, 12 scenes are generated")
    parser.add_argument("--compact-steps", type=int, default=8)
    parser.add_argument("--paper-steps", type=int, default=2)
    parser.add_argument("--paper-batch", type=int, default=1, help="the recipe's own 32 is for GPUs")
    args = parser.parse_args()

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cabot_training.run"])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        data = args.data or Path(scratch) / "data"
        if args.data is None:
            write_dataset(GeneratedScenes(12, seed=0, frames=False), data, progress=False)
        for preset in args.presets:
            settings = [f"steps={getattr(args, f'{preset}_steps') + 1}", "validation_limit=1", "rounds=1"]
            settings.append(f"batch_size={args.paper_batch}" if preset == "paper" else "scenes=10")
            overrides = [f"data={data}", f"output={scratch}/{preset}", f"cache={scratch}/cache", "trackers="]
            overrides += ["workers=0", "validation_split=validation"]
            overrides += [f"{stage}.{setting}" for stage in STAGES for setting in settings]
            recipe = load_recipe(preset, overrides + args.overrides)
            for name in recipe.run:
                with ProcessPoolExecutor(1, context) as process:
                    rows.append(process.submit(measure, recipe, name).result())
    print(
        f"{'preset':<9}{'stage':<14}{'device':<8}{'mixed':<6}{'batch':>6}{'samples/s':>11}{'peak GB':>9}{'waiting':>9}"
    )
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
