"""What a batch of 32 costs the loader, and what a `paper` step costs the CPU, beside the first release's.

    python benchmarks/feeding.py [--released CHECKOUT]

CHECKOUT is a checkout of commit 959df97. Each tree is measured in a process of its own, on the same scenes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from cabot_training import Recipe, Trainer, load_recipe
from cabot_training.run import make_accelerator
from cabot_training.stages import STAGES

ROOT = Path(__file__).resolve().parents[1]
LOADED_STEPS, WARMING_STEPS = 16, 8  # the first steps build a scene for every sample


def link_scenes(folder: Path) -> None:
    """The shipped scenes as a dataset of format version 1, which both trees read."""
    folder.mkdir()
    for name in ("data", "README.md", "vocabulary.json"):
        (folder / name).symlink_to(ROOT / "etcap" / name)
    manifest = json.loads((ROOT / "etcap" / "manifest.json").read_bytes())
    manifest |= {
        "format_version": 1,
        "files": [file for file in manifest["files"] if file["config"] == "scenes"],
    }
    del manifest["on_demand"]
    (folder / "manifest.json").write_text(json.dumps(manifest))


def recipe_of(stage: str, scratch: str, *overrides: str) -> Recipe:
    fixed = [f"data={scratch}/data", f"output={scratch}", "trackers=", "workers=0", "mixed_precision=no"]
    blank = [f"{stage}.pretrained=null", "captioner.tokenizer=null", f"{stage}.validation_limit=1"]
    return load_recipe("paper", [*fixed, *blank, *overrides])


def loader_cost(scratch: str) -> tuple[float, float]:
    """CPU-seconds and megabytes of a batch."""
    recipe = recipe_of("navigator", scratch)
    stage = STAGES["navigator"](recipe)
    if hasattr(recipe, "shuffle"):
        from cabot_training.loaders import step_loader

        steps = iter(step_loader(stage, make_accelerator(recipe), range(WARMING_STEPS + LOADED_STEPS), True))
        count = LOADED_STEPS
        for _ in range(WARMING_STEPS):
            next(steps)
    else:
        from cabot_training.batches import StepBatches

        steps, count = iter(StepBatches(stage, 0, 1)), 3
        next(steps)
    began = time.process_time()
    size = sum(part.nbytes for _ in range(count) for part in next(steps)[0].values())
    return (time.process_time() - began) / count, size / count / 1e6


def step_seconds(stage: str, scratch: str, batch_size: int, steps: int) -> float:
    """Loading included. The order is uniform, which gives both trees the same samples."""
    settings = [f"{stage}.steps={steps + 1}", f"{stage}.batch_size={batch_size}"]
    uniform = ["shuffle=samples"] * hasattr(load_recipe("tiny"), "shuffle")
    recipe = recipe_of(stage, scratch, *settings, *uniform)
    trainer = Trainer(STAGES[stage](recipe), make_accelerator(recipe))
    trainer.validate = lambda: {trainer.stage.objective: 0.0}
    trainer.train()
    return sum(map(sum, trainer.timings[1:])) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--released", type=Path, metavar="CHECKOUT")
    parser.add_argument("--batch-size", type=int, default=4, help="of the timed steps")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.json:
        with tempfile.TemporaryDirectory() as scratch:
            link_scenes(Path(scratch) / "data")
            steps = [
                step_seconds(name, scratch, args.batch_size, args.steps)
                for name in ("navigator", "captioner")
            ]
            torch.set_num_threads(1)
            os.environ["OMP_NUM_THREADS"] = "1"
            print(json.dumps([*loader_cost(scratch), *steps]))
        return
    print(
        "| | Loader, CPU-s | MB | Navigator's step, s | Captioner's step, s |\n| --- | ---: | ---: | ---: | ---: |"
    )
    for name, tree in {"Released": args.released, "Now": ROOT}.items():
        if tree:
            paths = os.pathsep.join(str(tree.resolve() / part) for part in (".", "training", "metrics"))
            command = [sys.executable, __file__, "--json", *sys.argv[1:]]
            done = subprocess.run(
                command, env=os.environ | {"PYTHONPATH": paths}, stdout=subprocess.PIPE, check=True
            )
            print(
                f"| {name} | {' | '.join(f'{value:.2f}' for value in json.loads(done.stdout))} |", flush=True
            )


if __name__ == "__main__":
    main()
