"""Fine-tuning from start to finish: plan, train, score, and write the card."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from accelerate import PartialState

from cabot_training.artifacts.checkpoints import TrainingProgress
from cabot_training.finetuning.card import fine_tuned_card
from cabot_training.finetuning.plan import FineTuningPlan, plan_fine_tuning
from cabot_training.finetuning.scores import Comparison, compare
from cabot_training.recipe import Recipe
from cabot_training.run import train_stages
from cabot_training.stages import STAGES
from cabot_training.stages.rehearsal import rehearsing_stage
from cabot_training.stages.wording import WordingStage
from datasets_etcap.digests import files_digest
from datasets_etcap.errors import InputError
from datasets_etcap.files import write_text
from explore_and_tell.checkpoint import is_open


class FineTuned(NamedTuple):
    stages: dict[str, TrainingProgress]
    model: Path | None  # None in all but the first process of a launch
    new_categories: list[str]
    scores: Comparison
    notes: list[str]


def fine_tune(recipe: Recipe) -> FineTuned:
    """Adapt the checkpoint that the recipe's `from` names, or resume doing so."""
    plan = plan_fine_tuning(recipe)
    _check_same_run(plan)
    if plan.new_categories:
        print(f"new categories: {', '.join(plan.new_categories)}", file=sys.stderr)
    stages, model = train_stages(
        plan.recipe, STAGES | {"writer": WordingStage, "captioner": rehearsing_stage}
    )
    if model is None:
        return FineTuned(stages, None, plan.new_categories, {}, plan.notes)
    PartialState().destroy_process_group()
    if is_open(plan.start):
        model = model.with_name("cabot-open")
    scores = compare(plan, model)
    card = (model / "README.md").read_text(encoding="utf-8")
    write_text(model / "README.md", fine_tuned_card(card, plan, str(recipe.start), scores))
    return FineTuned(stages, model, plan.new_categories, scores, plan.notes)


def _check_same_run(plan: FineTuningPlan) -> None:
    """A stage checks its own settings on resuming. These decide what it learns from, and it cannot see them."""
    recipe, path = plan.recipe, Path(plan.recipe.output) / "finetuning.json"
    settings = {
        "from": files_digest(plan.start.glob("*.safetensors")),
        "run": recipe.run,
        "practice": asdict(recipe.practice)
        | {"meshes": [Path(each).name for each in recipe.practice.meshes]},
        "finetuning.rehearsed": recipe.finetuning.rehearsed,
    }
    if not any(Path(recipe.output).glob("*/state.safetensors")):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(settings, indent=1) + "\n")
    try:
        before = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        raise InputError(f"{recipe.output}: holds another kind of run; give another `output`") from None
    if changed := [key for key in settings if before.get(key) != settings[key]]:
        raise InputError(
            f"{recipe.output}: this run began with another `{changed[0]}`; "
            "give another `output`, or delete that folder to start again"
        )
