"""Check a GPU: its results against the CPU's, bf16 and fp16, and whether the loader keeps it busy.

    python benchmarks/gpu.py [--device cuda]

It downloads nothing, and exits with 1 if a check fails. `--device cpu --preset compact` tries the script itself.
"""

import argparse
import copy
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
import torch
from accelerate.state import AcceleratorState
from accelerate.utils import patch_environment, send_to_device

from cabot_training import Trainer, load_recipe
from cabot_training.run import make_accelerator
from cabot_training.stages import STAGES
from datasets_etcap.dataset import read_scenes, read_trajectories
from explore_and_tell import CabotCaptionerAgent, CabotNavigatorAgent, Task, load_cabot, run_episodes
from explore_and_tell.resources import DEFAULT_DATA
from modeling_cabot import CabotConfig, CabotModel

Check = tuple[str, float, bool]
_TOLERANCES = {torch.float32: 1e-3, torch.bfloat16: 3e-2, torch.float16: 1e-2}  # of the loss, relative
_FLIGHTS, _WARMING_STEPS = 16, 10


def flights_agree(device: str) -> Iterator[Check]:
    records = read_scenes(DEFAULT_DATA, "validation_common")[:_FLIGHTS]
    tasks = [Task(record.scene, record.trajectories[0].poses[0]) for record in records]
    ends, paragraphs, pictures = [], [], None
    for place in ("cpu", device):
        model, processor = load_cabot(device=place)
        episodes = run_episodes(tasks, CabotNavigatorAgent(model, processor))
        pictures = pictures or [episode.pictures for episode in episodes]
        ends.append(np.array([episode.poses[-1].position for episode in episodes]))
        paragraphs.append(np.array(CabotCaptionerAgent(model, processor).describe(pictures)))
    # A rounding error can tip a choice, so a few may differ.
    for name, same in {"end": np.isclose(*ends).all(1), "paragraph": np.equal(*paragraphs)}.items():
        yield f"Share of flights with the CPU's {name}", same.mean(), same.mean() >= 0.8


def losses_agree(device: str, preset: str) -> Iterator[Check]:
    torch.manual_seed(0)
    model, record = (
        CabotModel(CabotConfig.from_preset(preset)).eval(),
        read_trajectories(DEFAULT_DATA, "train")[0],
    )
    batch = {
        "pixel_values": torch.from_numpy(record.images)[None],
        "action_labels": torch.tensor([record.actions]),
        "labels": torch.randint(5, 500, (1, 30)),
    }
    with torch.no_grad():
        expected = float(model(**batch).loss)
    for dtype, tolerance in _TOLERANCES.items():
        moved = copy.deepcopy(model).to(device)
        with torch.autocast(torch.device(device).type, dtype, enabled=dtype != torch.float32):
            loss = moved(**send_to_device(batch, device)).loss
        loss.backward()
        is_finite = all(each.grad.isfinite().all() for each in moved.parameters() if each.grad is not None)
        error = abs(float(loss.detach()) / expected - 1)
        yield f"Error of the loss in {dtype}, with finite gradients", error, is_finite and error < tolerance


def keeps_busy(preset: str, precision: str, steps: int, batch_size: int) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as output:
        settings = (
            f"navigator={{steps: {_WARMING_STEPS + steps}, batch_size: {batch_size}, validation_limit: 1}}"
        )
        overrides = [f"data={DEFAULT_DATA}", f"output={output}", f"mixed_precision={precision}", "trackers="]
        recipe = load_recipe("paper", [*overrides, f"preset={preset}", "navigator.pretrained=null", settings])
        accelerator = make_accelerator(recipe)
        trainer = Trainer(STAGES["navigator"](recipe), accelerator)
        trainer.train()
        fed = steps * batch_size / np.sum(trainer.timings[_WARMING_STEPS:])
        samples = np.random.default_rng(0).integers(len(trainer.stage), size=batch_size).tolist()
        held = [send_to_device(trainer.stage.load(samples, np.random.default_rng(0)), accelerator.device)]
        began = time.perf_counter()
        for _ in range(steps):
            trainer._step(held)  # which waits for the loss, and so for the device
        alone = steps * batch_size / (time.perf_counter() - began)
    AcceleratorState._reset_state(reset_partial_state=True)
    yield (
        f"Samples/s in {precision}: {fed:.0f}, against {alone:.0f} on a held batch",
        fed / alone,
        fed > 0.7 * alone,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--preset", choices=("paper", "compact"), default="paper")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--batch-size", type=int, default=32)
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch sees no CUDA device")
    torch.backends.cudnn.allow_tf32 = False  # or float32 would not be the CPU's
    groups = [flights_agree(args.device), losses_agree(args.device, args.preset)]
    precisions = ("bf16", "fp16") if args.device == "cuda" else ("no",)
    groups += [keeps_busy(args.preset, each, args.steps, args.batch_size) for each in precisions]
    failed = False
    with patch_environment(accelerate_use_cpu=args.device == "cpu"):
        for name, value, passed in (check for group in groups for check in group):
            print(f"{'ok    ' if passed else 'FAILED'} {name}: {value:.3g}", flush=True)
            failed |= not passed
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
