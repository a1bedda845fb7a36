"""A copy of a dataset with every picture in its files, for readers without this package."""

from pathlib import Path

from datasets_etcap.dataset import StoredScenes, read_manifest, write_dataset
from datasets_etcap.errors import InputError
from datasets_etcap.parallel import available_cores


def with_stored_pictures(data: Path, copy: Path) -> Path:
    """`data` itself if it has them all. Otherwise `copy`, which is written, or finished after an interruption."""
    manifest = read_manifest(data)
    if manifest.files_of("trajectories") and not manifest.on_demand and not manifest.settings.get("sample"):
        return data
    if copy.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{copy}: lies in the dataset that it would be a copy of; choose another folder")
    write_dataset(StoredScenes(data), copy, available_cores())
    return copy
