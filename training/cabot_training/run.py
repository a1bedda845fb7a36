"""Running a recipe: each of its stages in turn, and then joining the halves."""

from pathlib import Path

from accelerate import Accelerator, PartialState
from accelerate.utils import set_seed

from cabot_training.checkpoints import Progress
from cabot_training.loop import Trainer
from cabot_training.optimizers import has_fast_bf16
from cabot_training.recipe import Recipe, StageName
from cabot_training.release import assemble
from cabot_training.stages import STAGES


def make_accelerator(recipe: Recipe) -> Accelerator:
    precision = recipe.mixed_precision
    if precision == "auto":
        precision = "bf16" if has_fast_bf16(PartialState().device) else "no"
    accelerator = Accelerator(mixed_precision=precision, log_with=recipe.trackers, project_dir=recipe.output)
    accelerator.init_trackers("logs")
    return accelerator


def train(recipe: Recipe) -> tuple[dict[StageName, Progress], Path | None]:
    """Train or resume every stage. Returns their progress, and the whole CaBOT's folder if both halves exist."""
    accelerator = make_accelerator(recipe)
    stages: dict[StageName, Progress] = {}
    try:
        for name in recipe.run:
            set_seed(recipe.seed)
            stages[name] = Trainer(STAGES[name](recipe), accelerator).train()
            accelerator.free_memory()
        return stages, assemble(recipe) if accelerator.is_main_process else None
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
