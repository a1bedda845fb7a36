from .data.collator import FlightCollator as FlightCollator
from .finetuning.run import (
    FineTuned as FineTuned,
    fine_tune as fine_tune,
)
from .loop import Trainer as Trainer
from .recipe import (
    Recipe as Recipe,
    StageSettings as StageSettings,
    load_recipe as load_recipe,
    register_stage as register_stage,
)
from .run import train as train
from .stage import Stage as Stage
