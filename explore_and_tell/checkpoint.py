"""Loading CaBOT from a local folder. Nothing is looked up on the Hub, and no code in the folder is run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open

from datasets_etcap.errors import InputError
from explore_and_tell.resources import DEFAULT_MODEL

if TYPE_CHECKING:
    from modeling_cabot import CabotModel, CabotProcessor


def check_checkpoint(folder: str | Path) -> None:
    """Refuse a missing or damaged checkpoint, as far as can be told without importing torch."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such model folder (models are read from disk, never from the Hub)")
    # Without its file, transformers would make up an empty tokenizer and every paragraph would be blank.
    for name in ("config.json", "tokenizer.json"):
        if not (folder / name).is_file():
            raise InputError(f"{folder}: not a whole CaBOT checkpoint: it has no {name}")
    for path in sorted(folder.glob("*.json")):
        try:
            content = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path}: not valid JSON ({error})") from error
        if path.name == "config.json" and (
            not isinstance(content, dict) or content.get("model_type") != "cabot"
        ):
            raise InputError(f'{path}: not a whole CaBOT checkpoint: its model_type is not "cabot"')
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise InputError(f"{folder}: has no weights (model.safetensors)")
    for path in weights:
        try:
            safe_open(path, "numpy")
        except SafetensorError as error:
            raise InputError(f"{path}: the weights are damaged ({error})") from error


def load_cabot(
    folder: str | Path = DEFAULT_MODEL, device: str = "cpu"
) -> tuple["CabotModel", "CabotProcessor"]:
    check_checkpoint(folder)
    from modeling_cabot import CabotModel, CabotProcessor

    try:
        with _quiet_transformers():
            model, loading = CabotModel.from_pretrained(
                folder,
                local_files_only=True,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
            processor = CabotProcessor.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    except Exception as error:  # transformers and tokenizers raise every kind for a bad file, even the base
        raise InputError(f"{folder}: the checkpoint cannot be loaded ({error})") from error
    # transformers would go on with random values in their place.
    if unloaded := sorted([*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])]):
        raise InputError(
            f"{folder}: the weights do not fit config.json: {len(unloaded)} are missing or of another "
            f"shape, such as {unloaded[0]}"
        )
    try:
        return model.to(device).eval(), processor
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        raise InputError(f"the device {device!r} cannot be used ({error})") from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
