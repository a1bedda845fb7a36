"""Saving a run so that a kill at any moment leaves it resumable, and nothing is ever pickled."""

import json
import shutil
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers import PreTrainedModel

from datasets_etcap.errors import InputError, check_format_version, first_line
from datasets_etcap.files import atomic_path

FORMAT_VERSION = 1
WEIGHTS = "model.safetensors"
_START_AGAIN = "give another `output`, or delete that folder to start again"


@dataclass
class TrainingProgress:
    settings: dict[str, Any]  # whatever must not change if the run is to resume
    step: int = 0
    best: float | None = None
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)
    validations: list[dict[str, Any]] = field(default_factory=list)
    scaler: dict[str, Any] = field(default_factory=dict)  # fp16's loss scale


def save_model(folder: Path, model: PreTrainedModel, processor: Any, **options: Any) -> None:
    """`save_pretrained`, but each file is replaced whole, and the weights last."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        model.save_pretrained(scratch, **options)
        if processor is not None:
            processor.save_pretrained(scratch)
        for path in Path(scratch).glob("*.safetensors"):  # written so that only their owner could read them
            shutil.copymode(path.with_name("config.json"), path)
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == WEIGHTS):
            path.replace(folder / path.name)


def check_saved_model(folder: Path) -> None:
    """Name the file that is missing or cut short, for which `from_pretrained` would give a traceback."""
    # Without its file, transformers would make up an empty tokenizer.
    tokenizer = ["tokenizer.json"] if (folder / "tokenizer_config.json").exists() else []
    for name in (WEIGHTS, "config.json", *tokenizer):
        if not (folder / name).is_file():
            raise InputError(f"{folder / name}: is missing, so this is not a whole checkpoint")
    for path in sorted(folder.glob("[!.]*.safetensors")):
        try:
            safe_open(path, "numpy")
        except SafetensorError as error:
            raise InputError(f"{path}: the weights are damaged ({first_line(error)})") from error
    # The model's card is written from the stage's progress, after all the training is done.
    for path in [*sorted(folder.glob("[!.]*.json")), *folder.parent.glob("progress.json")]:
        try:
            json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path}: not valid JSON ({error})") from error


def save_state(
    path: Path, model: torch.nn.Module, optimizers: list[torch.optim.Optimizer], progress: TrainingProgress
) -> None:
    """Weights, optimisers and progress in one file, so that they can never be of different steps."""
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    with atomic_path(path) as scratch:
        save_file(
            copies, scratch, {"progress": json.dumps({"format_version": FORMAT_VERSION} | asdict(progress))}
        )


def load_state(
    path: Path, model: torch.nn.Module, optimizers: list[torch.optim.Optimizer], settings: dict[str, Any]
) -> TrainingProgress:
    """Resume from `path`, or begin afresh if there is no such file."""
    settings = json.loads(json.dumps(settings))
    if not path.exists():
        return TrainingProgress(settings)
    try:
        with safe_open(path, "pt") as file:
            record = json.loads(file.metadata()["progress"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a readable training state ({error}); {_START_AGAIN}") from error
    check_format_version(record.pop("format_version", None), FORMAT_VERSION, str(path))
    progress = TrainingProgress(**record)
    for key, before in progress.settings.items():
        if settings.get(key) != before:
            raise InputError(
                f"{path}: this run began with {key}={before!r}, not {settings.get(key)!r}; {_START_AGAIN}"
            )

    weights, states = {}, [optimizer.state_dict() for optimizer in optimizers]
    for key, tensor in tensors.items():
        owner, _, name = key.partition("/")
        if owner == "model":
            weights[name] = tensor
        else:
            index, _, name = name.partition("/")
            states[int(owner)]["state"].setdefault(int(index), {})[name] = tensor
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"{path}: its weights do not fit the recipe's model; {_START_AGAIN}") from error
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
    return progress
