"""The processes that make batches while the device works."""

import math
import os
from typing import Any

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader

from cabot_training.batches import REVISIT_STEPS, SampleOrder, StepBatches, ValidationBatches
from cabot_training.recipe import Workers
from cabot_training.stage import Stage
from datasets_etcap.parallel import available_cores


def choose_workers(wanted: Workers, device: torch.device) -> int:
    """For "auto": none where the model needs the cores, and otherwise those that this process can spare.

    Their number then divides `REVISIT_STEPS`, so that all of a scene's samples fall to one worker.
    """
    if wanted != "auto":
        return wanted
    if device.type != "cuda":
        return 0
    spare = available_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")) - 1
    return max((count for count in range(1, spare + 1) if REVISIT_STEPS % count == 0), default=0)


def step_loader(stage: Stage, accelerator: Accelerator, steps: range, by_scene: bool) -> DataLoader:
    """The micro-batches of these steps. Its workers last through all their epochs, and keep their scenes."""
    workers = choose_workers(stage.recipe.workers, accelerator.device)
    scenes = stage.rendered_scenes() if by_scene else None
    order = SampleOrder(stage.recipe.seed, stage.settings.batch_size, len(stage), scenes)
    batches = StepBatches(stage, order, accelerator.process_index, accelerator.num_processes)
    if scenes is not None and stage.pictured is not None:
        own_samples = sum(map(len, batches.parts(steps.start).values()))
        stage.pictured.keep_scenes(own_samples * REVISIT_STEPS // math.gcd(REVISIT_STEPS, workers or 1))
    return DataLoader(
        batches,
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        pin_memory=accelerator.device.type == "cuda",
        worker_init_fn=_render_on_one_thread,
    )


def validation_loader(stage: Stage, accelerator: Accelerator) -> DataLoader:
    """What `predict` takes. Its workers wait from one validation to the next."""
    batches = ValidationBatches(stage, accelerator.process_index, accelerator.num_processes)
    has_work = len(batches) > 1 and type(stage).load_validation is not Stage.load_validation
    workers = min(choose_workers(stage.recipe.workers, accelerator.device), len(batches)) if has_work else 0
    return DataLoader(
        batches,
        batch_size=None,
        collate_fn=_unchanged,
        num_workers=workers,
        persistent_workers=workers > 0,
        pin_memory=accelerator.device.type == "cuda",
        worker_init_fn=_render_on_one_thread,
    )


def _unchanged(batch: Any) -> Any:
    return batch


def _render_on_one_thread(worker: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
