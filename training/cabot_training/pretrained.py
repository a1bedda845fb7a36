"""Pre-trained weights: ImageNet's ResNet, DETR, and the earlier stages of a run."""

from pathlib import Path

from torch import nn
from transformers import ResNetModel

from cabot_training.recipe import Recipe, StageName
from datasets_etcap.errors import InputError


def require_trained(recipe: Recipe, stage: StageName, needed_by: str) -> Path:
    if (folder := recipe.trained(stage)) is None:
        raise InputError(
            f"{Path(recipe.output) / stage}: the {needed_by} needs a trained {stage}; "
            "add that stage to `run`, or name a run that has it in `reuse`"
        )
    return folder


def load_resnet(backbone: ResNetModel, name: str) -> None:
    copy_weights(backbone, ResNetModel.from_pretrained(name, use_safetensors=True).state_dict(), name)


def copy_weights(target: nn.Module, weights: dict, source: str | Path) -> None:
    """Load every weight of `target`, or say which does not fit. Batch counters may be absent."""
    for name, own in target.state_dict().items():
        if not name.endswith("num_batches_tracked") and (
            name not in weights or weights[name].shape != own.shape
        ):
            raise InputError(
                f"{source}: does not fit the recipe's model; it has no {name} of {tuple(own.shape)}"
            )
    target.load_state_dict(weights, strict=False)
