"""Joining a run's best navigator and captioner into one checkpoint, with its card."""

from pathlib import Path

from cabot_training.checkpoints import save_model
from cabot_training.recipe import Recipe
from modeling_cabot import CabotCaptioner, CabotModel, CabotNavigator, CabotProcessor


def assemble(recipe: Recipe) -> Path | None:
    """Write `<output>/cabot`, if both halves have been trained."""
    navigator, captioner = (
        recipe.trained("on_policy") or recipe.trained("navigator"),
        recipe.trained("captioner"),
    )
    if navigator is None or captioner is None:
        return None
    model = CabotModel.from_halves(
        CabotNavigator.from_pretrained(navigator), CabotCaptioner.from_pretrained(captioner)
    )
    folder = Path(recipe.output) / "cabot"
    save_model(folder, model, CabotProcessor.from_pretrained(captioner))
    return folder
