"""Which samples make each step. It follows from the seed and the step alone, so resuming needs no state."""

from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from cabot_training.stage import Batch, Stage


@lru_cache(maxsize=2)
def _epoch_order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


def step_indices(seed: int, step: int, batch_size: int, count: int) -> list[int]:
    """Shuffled epochs are laid end to end, so every step is full and no sample is dropped."""
    places = range(step * batch_size, (step + 1) * batch_size)
    return [int(_epoch_order(seed, place // count, count)[place % count]) for place in places]


class StepBatches(Dataset):
    """For each step, this process's micro-batches."""

    def __init__(self, stage: Stage, rank: int, processes: int) -> None:
        self.stage = stage
        self.rank = rank
        self.processes = processes

    def __getitem__(self, step: int) -> list[Batch]:
        seed, settings = self.stage.recipe.seed, self.stage.settings
        indices = step_indices(seed, step, settings.batch_size, len(self.stage))
        parts = np.array_split(indices, self.processes * settings.accumulation)
        own = range(self.rank * settings.accumulation, (self.rank + 1) * settings.accumulation)
        return [
            self.stage.load(parts[part].tolist(), np.random.default_rng([seed, step, part])) for part in own
        ]
