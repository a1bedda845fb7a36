"""The precision to train in, which a recipe and `accelerate launch` can both ask for."""

import logging
import os

import torch

from cabot_training.optimizers import has_fast_bf16
from datasets_etcap.errors import InputError

LAUNCHER_PRECISION = "ACCELERATE_MIXED_PRECISION"

logger = logging.getLogger(__name__)


def choose_precision(of_recipe: str, device: torch.device) -> str:
    """The launcher's, unless that is "no", which it also says when it was given none. A clash is reported."""
    of_launcher = os.environ.get(LAUNCHER_PRECISION, "").lower()
    if of_launcher not in ("", "no", "bf16", "fp16"):
        raise InputError(f"the launcher's --mixed_precision must be no, bf16 or fp16, not {of_launcher!r}")
    precision = of_recipe if of_launcher in ("", "no") else of_launcher
    if precision == "fp16" and device.type == "cpu":
        setting = "the launcher's --mixed_precision " if of_launcher == "fp16" else "mixed_precision="
        raise InputError(f"{setting}fp16 needs a GPU; on a CPU use bf16, auto or no")
    if precision == "auto":
        precision = "bf16" if has_fast_bf16(device) else "no"
    is_clash = precision != of_launcher or of_recipe not in (precision, "auto")
    if of_launcher and is_clash and os.environ.get("RANK", "0") == "0":
        logger.warning(
            "warning: the launcher's mixed precision is %r and the recipe's is %r; training in %s. "
            "mixed_precision=VALUE after the recipe's name overrules both",
            of_launcher,
            of_recipe,
            "full precision" if precision == "no" else precision,
        )
    return precision
