"""Which files make up the dataset, the model, the metrics and the Space."""

from collections.abc import Collection, Iterator
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from datasets_etcap.dataset import read_manifest
from datasets_etcap.errors import InputError
from explore_and_tell.checkpoint import check_checkpoint
from explore_and_tell.resources import METRIC_MODULES

# The Space carries their source, because none of them is on PyPI.
SPACE_PACKAGES = ("datasets_etcap", "etcap_metrics", "explore_and_tell", "modeling_cabot", "spaces_demo")
SPACE_ROOT_FILES = ("README.md", "app.py", "requirements.txt")


class Repository(NamedTuple):
    part: str  # "dataset", "model", "metrics" or "space"
    name: str  # on the Hub, after the namespace
    folder: str  # in an export
    files: dict[str, Path]  # each file's path in the repository, and where it is now

    @property
    def repo_type(self) -> str:
        """The Hub keeps `evaluate` modules as Spaces."""
        return "space" if self.part == "metrics" else self.part


def repositories(data: Path, model: Path, only: Collection[str] = ()) -> Iterator[Repository]:
    """Those of the parts in `only`, or all of them."""

    def wanted(part: str) -> bool:
        return not only or part in only

    if wanted("model") or wanted("space"):
        check_checkpoint(model)
    if wanted("dataset"):
        read_manifest(data)  # refuses a folder that is no finished dataset
        yield Repository("dataset", "etcap", "etcap", _files_under(data, leave_out="cabot"))
    if wanted("model"):
        yield Repository("model", "cabot", "etcap/cabot", _files_under(model))
    if wanted("metrics"):
        for path in METRIC_MODULES:
            yield Repository("metrics", path.name, f"metrics/{path.name}", _files_under(path))
    if wanted("space"):
        yield Repository("space", "explore-and-tell", "space", _space_files(model))


def _space_files(model: Path) -> dict[str, Path]:
    files = {name: _package_folder("spaces_demo") / name for name in SPACE_ROOT_FILES}
    folders = {package: _package_folder(package) for package in SPACE_PACKAGES} | {"etcap/cabot": model}
    for prefix, folder in folders.items():
        files |= {
            f"{prefix}/{name}": path for name, path in _files_under(folder, leave_out="bundled").items()
        }
    return files


def _package_folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise InputError(f"the package {package} is missing; install explore-and-tell again")
    return Path(spec.origin).parent


def _files_under(folder: Path, leave_out: str = "") -> dict[str, Path]:
    """All but hidden files, caches and the subfolder `leave_out`."""
    names = sorted(
        PurePosixPath(path.relative_to(folder).as_posix()) for path in folder.rglob("*") if path.is_file()
    )
    return {
        str(name): folder / name
        for name in names
        if name.parts[0] != leave_out
        and name.suffix != ".lock"
        and not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }
