"""CaBOT's trainers: recipes, stages, and the one loop that runs them. Each name is imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cabot_training.loop import Trainer
    from cabot_training.recipe import Recipe, StageSettings, load_recipe
    from cabot_training.run import train
    from cabot_training.stage import Stage

__all__ = ["Recipe", "Stage", "StageSettings", "Trainer", "load_recipe", "train"]

_MODULES = {"Stage": "stage", "Trainer": "loop", "train": "run"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'recipe')}"), name)
