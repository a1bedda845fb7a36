"""Finding the files that the authors evaluate, and reading their tensors without running anything in them."""

import json
import math
import pickle
import re
import warnings
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from datasets_etcap.errors import InputError, first_line

# The navigator's file holds one of these dictionaries, which would otherwise need mmcv.
_READ_AS: list[Any] = [(OrderedDict, "mmcv.utils.config.ConfigDict")]
_LONGEST_LINK = 4096  # unzipping may turn a link into a file that holds its target's name


def navigator_file(path: Path) -> Path:
    """In a training folder it is `latest.pth`: a link, which a download may have lost, to the last epoch."""
    if not path.is_dir():
        return path
    latest = path / "latest.pth"
    if latest.is_file() and latest.stat().st_size > _LONGEST_LINK:
        return latest
    epochs = {
        int(match[1]): file
        for file in path.iterdir()
        if (match := re.fullmatch(r"epoch_(\d+)\.pth", file.name))
    }
    if not epochs:
        raise InputError(f"{path}: not a training folder: it has neither latest.pth nor an epoch_<n>.pth")
    return epochs[max(epochs)]


def captioner_file(path: Path) -> Path:
    """In a training folder it is the first epoch with the best validation CIDEr of the last log."""
    if not path.is_dir():
        return path
    logs = sorted(path.glob("[!.]*.log.json"))
    if not logs:
        raise InputError(f"{path}: has no *.log.json to choose the best epoch by; give one of its .pth files")
    epoch, _ = max(_validations(logs[-1]), key=lambda validation: validation[1])
    if not (best := path / f"epoch_{epoch}.pth").is_file():
        raise InputError(f"{best}: is missing, and it has the best CIDEr in {logs[-1].name}")
    return best


def read_tensors(path: Path) -> dict[str, Tensor]:
    with (
        path.open("rb") as file,
        torch.serialization.safe_globals(_READ_AS),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:  # whose own message advises running the file's code
            named = re.search(r"GLOBAL (\S+)", str(error))
            cause = f"it asks for {named[1]}, and only tensors are read" if named else "it is of another kind"
            raise InputError(f"{path}: not a checkpoint that can be read safely: {cause}") from error
        except Exception as error:  # torch raises every kind for a damaged file
            raise InputError(f"{path}: not a whole PyTorch checkpoint ({first_line(error)})") from error
    tensors = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(tensors, dict) or not tensors:
        raise InputError(f"{path}: holds no state_dict")
    for key, tensor in tensors.items():
        if not isinstance(tensor, Tensor) or not tensor.isfinite().all():
            raise InputError(f"{path}: {key} is not a tensor of finite numbers")
    return {str(key).removeprefix("module."): tensor for key, tensor in tensors.items()}


def _validations(log: Path) -> list[tuple[int, float]]:
    """Each one's epoch and CIDEr."""
    found = []
    for number, line in enumerate(log.read_bytes().splitlines(), 1):
        try:
            record = json.loads(line) if line.strip() else {}
            if record.get("mode") == "val" and "CIDEr" in record:
                found.append((int(record["epoch"]), float(record["CIDEr"])))
        except (ValueError, AttributeError, KeyError, TypeError) as error:
            raise InputError(
                f"{log}: line {number} is not a record of training ({first_line(error)}); "
                "mend it, or give the best epoch's .pth file"
            ) from error
    if not (found := [(epoch, cider) for epoch, cider in found if math.isfinite(cider)]):
        raise InputError(f"{log}: has no validation with a CIDEr; give the best epoch's .pth file")
    return found
