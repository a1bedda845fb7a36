"""Names such as `owner/repository@revision`, fetched into huggingface_hub's cache. Nothing fetched is run."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

MODEL_TYPES = ("cabot", "cabot_rooms")
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\w[\w./-]*))?", re.ASCII)
# The code is fetched only so that `export` and `push` can pass it on. Pickled weights never are.
_MODEL_FILES = ("*.json", "*.safetensors", "*.py", "README.md")
_DATASET_FILES = ("*.json", "data/*.parquet", "README.md")


def is_hub_name(name: str | Path) -> bool:
    """Whatever lies here under that name comes first, and a `Path` is always local."""
    return isinstance(name, str) and _HUB_NAME.fullmatch(name) is not None and not Path(name).exists()


@cache  # so that a branch means one commit for as long as the process runs
def fetch_model(name: str) -> Path:
    with _explained(name, "model"):
        config = json.loads((_fetch(name, "model", ("config.json",)) / "config.json").read_bytes())
        if (
            not isinstance(config, dict) or config.get("model_type") not in MODEL_TYPES
        ):  # before gigabytes are
            raise ValueError('its model_type is not "cabot"')
        return _fetch(name, "model", _MODEL_FILES)


@cache
def fetch_dataset(name: str) -> Path:
    from datasets_etcap.dataset.manifest import MANIFEST, read_manifest

    with _explained(name, "dataset"):
        read_manifest(_fetch(name, "dataset", (MANIFEST,)))
        return _fetch(name, "dataset", _DATASET_FILES)


def _fetch(name: str, repo_type: str, patterns: tuple[str, ...]) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    return Path(
        snapshot_download(
            repository, repo_type=repo_type, revision=revision or None, allow_patterns=list(patterns)
        )
    )


@contextmanager
def _explained(name: str, kind: str) -> Iterator[None]:
    from datasets_etcap.errors import InputError, first_line

    try:
        yield
    except Exception as error:  # the client lets its HTTP library's errors through, which share no base
        raise InputError(
            f"{name}: no such {kind} folder, and the Hub gave no {kind} of ours by that name "
            f"({first_line(error)})"
        ) from error
