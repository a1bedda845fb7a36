"""Pre-trained weights: ImageNet's ResNet, DETR, and the earlier stages of a run."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import ResNetModel
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from cabot_training.recipe import Recipe, StageName
from datasets_etcap.errors import InputError, first_line
from modeling_cabot import CabotPerception


def require_trained(recipe: Recipe, stage: StageName, needed_by: str) -> Path:
    if (folder := recipe.trained(stage)) is None:
        raise InputError(
            f"{Path(recipe.output) / stage}: the {needed_by} needs a trained {stage}; "
            "add that stage to `run`, or name a run that has it in `reuse`"
        )
    return folder


def read_weights(source: str | Path) -> dict[str, Tensor]:
    """The weights of a model on the Hub or in a folder. `from_pretrained` would make up any that are missing."""
    try:
        return load_file(cached_file(source, SAFE_WEIGHTS_NAME))
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{source}: its {SAFE_WEIGHTS_NAME} cannot be read ({first_line(error)})") from error


def load_resnet(backbone: ResNetModel, source: str) -> None:
    weights = {name.removeprefix("resnet."): tensor for name, tensor in read_weights(source).items()}
    copy_weights(backbone, weights, source)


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


def trained_perception(recipe: Recipe, needed_by: str) -> CabotPerception:
    """The run's finder with its crop encoder, whose labels they then have."""
    perception = CabotPerception.from_pretrained(require_trained(recipe, "crop_encoder", needed_by))
    folder = require_trained(recipe, "finder", needed_by)
    copy_weights(perception.finder, CabotPerception.from_pretrained(folder).finder.state_dict(), folder)
    return perception
