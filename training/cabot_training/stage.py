"""What the one training loop needs to know of a model and its data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import PreTrainedModel

from cabot_training.recipe import Recipe, StageName, StageSettings
from datasets_etcap.assets import AssetLibrary
from datasets_etcap.dataset import SceneRecord, read_scenes
from datasets_etcap.errors import InputError

Batch = dict[str, Any]


class Stage(ABC):
    name: ClassVar[StageName]
    objective: str  # the validation score that picks the best checkpoint
    model: PreTrainedModel
    processor: Any = None  # saved beside the model
    validation: Sequence[int]  # which samples to validate on

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.settings: StageSettings = getattr(recipe, self.name)
        self.folder = Path(recipe.output) / self.name
        self.data = Path(recipe.data)
        self.library = AssetLibrary(recipe.assets)

    @abstractmethod
    def __len__(self) -> int:
        """The number of training samples."""

    @abstractmethod
    def load(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        """A training batch. It may run in another process, and takes all its randomness from `rng`."""

    def weight(self, batch: Batch) -> int:
        """How many things `loss` averages over, so that the parts of a step add up to the whole."""
        return len(batch["pixel_values"])

    def loss(self, batch: Batch) -> Any:
        return self.model(**batch).loss

    @abstractmethod
    def predict(self, indices: Sequence[int]) -> list[Any]:
        """One result for each of these validation samples."""

    @abstractmethod
    def score(self, results: list[Any]) -> dict[str, Any]:
        """The validation scores, from every sample's result."""

    def begin_round(self, number: int) -> None:  # noqa: B027 - only data that changes needs it
        """Called before each of the `rounds`, and again on resuming one."""

    def scenes(self, split: str) -> Sequence[SceneRecord]:
        """A split's scenes, for stages that render their own views."""
        records = read_scenes(self.data, split, self.library)
        if not records or records[0].scene is None:
            raise InputError(
                f"{self.data}: the {self.name} stage renders scenes, and '{split}' has no scene files"
            )
        return records

    def validation_sample(self, count: int) -> list[int]:
        return spread(count, self.settings.validation_limit)


def spread(count: int, limit: int | None) -> list[int]:
    """At most `limit` of `count` indices, evenly spaced."""
    chosen = min(count, limit or count)
    return [index * count // chosen for index in range(chosen)]
