"""Which variant of the network a half continues with, when it resumes or starts from saved weights."""

import contextlib
import json
from pathlib import Path
from typing import Any

from cabot_training.recipe import Recipe

_SWITCHES = {
    "navigator": ("authors_layers", "authors_feedback"),
    "captioner": ("authors_layers", "authors_rounding"),
}


def half_config(recipe: Recipe, stage: str, half: str, **changes: Any) -> Any:
    """The recipe's config of a half. Switches that the recipe does not state are those of the stage's weights."""
    folders = [Path(recipe.output, stage, "latest"), recipe.settings_of(stage).pretrained]
    if stage == "on_policy":
        folders.append(recipe.trained("navigator"))
    saved = next(filter(None, (_saved(half, Path(folder)) for folder in folders if folder)), {})
    stated = recipe.model.get(half, {})
    config = getattr(recipe.model_config(**changes), f"{half}_config")
    if all(getattr(config, name) == value or name in stated for name, value in saved.items()):
        return config
    return type(config)(**config.to_dict() | {"format_version": 1} | saved | stated | changes)


def _saved(half: str, folder: Path) -> dict[str, bool]:
    # It may be a Hub name, or another kind of model; a damaged one is refused where its weights are read.
    with contextlib.suppress(OSError, ValueError, AttributeError):
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") in ("cabot", f"cabot_{half}"):
            own = config.get(f"{half}_config", config)
            return {name: own.get(name, False) for name in _SWITCHES[half]}
    return {}
