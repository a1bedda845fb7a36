"""What the one training loop needs to know of a model and its data."""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import PreTrainedModel

from cabot_training.data.records import spread
from cabot_training.recipe import Recipe, StageSettings
from datasets_etcap.assets import AssetLibrary
from datasets_etcap.dataset import SceneRecord, read_scenes
from datasets_etcap.dataset.readers import PictureRecords
from datasets_etcap.errors import InputError

Batch = dict[str, Any]


class Stage(ABC):
    name: ClassVar[str]
    objective: str  # the validation score that picks the best checkpoint
    model: PreTrainedModel
    processor: Any = None  # saved beside the model
    validation: Sequence[int]  # which samples to validate on
    pictured: PictureRecords | None = None  # the dataset's records, if the training samples are its first

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.settings: StageSettings = recipe.settings_of(self.name)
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
        return len(batch["view_mask" if "view_mask" in batch else "pixel_values"])

    def loss(self, batch: Batch) -> Any:
        return self.model(**batch).loss

    def load_validation(self, indices: Sequence[int]) -> Any:
        """What `predict` takes for these validation samples. Like `load`, it may run in another process."""
        return indices

    @abstractmethod
    def predict(self, indices: Any) -> list[Any]:
        """One result for each validation sample of what `load_validation` gave: by default, their indices."""

    @abstractmethod
    def score(self, results: list[Any]) -> dict[str, Any]:
        """The validation scores, from every sample's result."""

    def begin_round(self, number: int) -> None:  # noqa: B027 - only data that changes needs it
        """Called before each of the `rounds`, and again on resuming one."""

    def rendered_scenes(self) -> Sequence[int] | None:
        """Each training sample's scene, if `load` renders it. The loop then orders them so that few are built."""
        scenes = None if self.pictured is None else self.pictured.rendered_scenes()
        return scenes and scenes[: len(self)]

    def scenes(self, split: str) -> Sequence[SceneRecord]:
        """A split's scenes, for stages that render their own views."""
        records = read_scenes(self.data, split, self.library)
        if not records or records[0].scene is None:
            raise InputError(
                f"{self.data}: the {self.name} stage renders scenes, and '{split}' has no scene files"
            )
        return records

    def count_in_scenes(self, samples: Sequence[Any]) -> int:
        """How many of the training split's samples, which run scene after scene, lie in its first `scenes`."""
        if self.settings.scenes is None:
            return len(samples)
        records = read_scenes(self.data, self.recipe.train_split, self.library)[: self.settings.scenes]
        used = {record.scene_id for record in records}
        return bisect.bisect(samples, False, key=lambda sample: sample.scene_id not in used)

    def validation_sample(self, count: int) -> list[int]:
        return spread(count, self.settings.validation_limit)
