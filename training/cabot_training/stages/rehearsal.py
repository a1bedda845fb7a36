"""Fine-tuning a captioner that spells. It forgets whatever it does not go on writing about."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cabot_training.recipe import Recipe
from cabot_training.stage import Batch
from cabot_training.stages.captioner import CachedCaptionerStage, CaptionerStage, captioner_stage
from datasets_etcap.dataset import read_scenes

_REHEARSED = 0.5  # of batches


class RehearsingStage(CaptionerStage):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        settings = replace(self.settings, scenes=recipe.finetuning.rehearsed, validation_limit=1)
        self.rehearsal = captioner_stage(
            replace(
                recipe,
                data=recipe.finetuning.rehearsal,
                train_split="train",
                validation_split="train",
                captioner=settings,
            )
        )
        self.rehearsal.model, self.rehearsal.processor = self.model, self.processor

    def load(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        if rng.random() < _REHEARSED:
            return self.rehearsal.load(rng.integers(len(self.rehearsal), size=len(indices)).tolist(), rng)
        return super().load(indices, rng)


class CachedRehearsingStage(RehearsingStage, CachedCaptionerStage):
    """The same, on what frozen perception has already seen."""


def rehearsing_stage(recipe: Recipe) -> RehearsingStage:
    has_objects = recipe.model_config().captioner_config.regions == "objects"
    has_scenes = all(record.scene_json for record in read_scenes(recipe.data, recipe.train_split))
    return CachedRehearsingStage(recipe) if has_objects and has_scenes else RehearsingStage(recipe)
