"""Which files make up the dataset, the model, the metrics and the Space."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from datasets_etcap.dataset.manifest import read_manifest
from explore_and_tell.checkpoint import is_for_rooms
from explore_and_tell.hub.dataset_files import dataset_files
from explore_and_tell.hub.listing import list_folder, package_folder
from explore_and_tell.hub.model_files import model_files
from explore_and_tell.resources import (
    DEFAULT_DATA,
    DEFAULT_MODEL,
    METRIC_MODULES,
    OPEN_MODEL,
    ROOMS_DATA,
    ROOMS_MODEL,
    data_folder,
    model_folder,
)

# The Space carries their source, because none of them is on PyPI.
SPACE_PACKAGES = ("datasets_etcap", "etcap_metrics", "explore_and_tell", "modeling_cabot", "spaces_demo")
SPACE_ROOT_FILES = ("README.md", "app.py", "requirements.txt")


class Repository(NamedTuple):
    part: str  # "dataset", "model", "metrics" or "space"
    name: str  # on the Hub, after the namespace
    folder: str  # in an export
    files: dict[str, Path]  # each file's path in the repository, and where it is now
    left_out: tuple[Path, ...] = ()  # links that were not followed, which the user should hear of

    @property
    def repo_type(self) -> str:
        """The Hub keeps `evaluate` modules as Spaces."""
        return "space" if self.part == "metrics" else self.part


def repositories(data: str | Path, model: str | Path, only: Collection[str] = ()) -> Iterator[Repository]:
    """Those of the parts in `only`, or all of them. Each is checked, so list them all before using one."""

    def wanted(part: str) -> bool:
        return not only or part in only

    if wanted("dataset"):
        data = data_folder(data)
        for folder in (data, *[ROOMS_DATA] * (data.resolve() == DEFAULT_DATA.resolve())):
            names = (
                ("etcap-rooms", "etcap/rooms")
                if read_manifest(folder).world == "rooms"
                else ("etcap", "etcap")
            )
            yield Repository("dataset", *names, *dataset_files(folder))
    if wanted("model"):
        model = model_folder(model)
        name = "cabot-rooms" if is_for_rooms(model) else "cabot"
        yield Repository("model", name, f"etcap/{name}", *model_files(model))
        for other in (OPEN_MODEL, ROOMS_MODEL) if model.resolve() == DEFAULT_MODEL.resolve() else ():
            if other.is_dir():
                yield Repository("model", other.name, f"etcap/{other.name}", *model_files(other))
    if wanted("metrics"):
        for path in METRIC_MODULES:
            yield Repository("metrics", path.name, f"metrics/{path.name}", *list_folder(path))
    if wanted("space"):
        yield _space(model_folder(model))


def left_out_lines(chosen: Collection[Repository]) -> list[str]:
    links = dict.fromkeys(link for repository in chosen for link in repository.left_out)
    return [f"Left out {link}: it is a link that does not lead to a file" for link in links]


def _space(model: Path) -> Repository:
    files = {name: package_folder("spaces_demo") / name for name in SPACE_ROOT_FILES}
    listings = {name: list_folder(package_folder(name), leave_out=["bundled"]) for name in SPACE_PACKAGES}
    cabot, rooms = (DEFAULT_MODEL, model) if is_for_rooms(model) else (model, ROOMS_MODEL)
    listings |= {"etcap/cabot": model_files(cabot), "etcap/cabot-rooms": model_files(rooms)}
    if OPEN_MODEL.is_dir():  # for visitors who ask for it
        listings["etcap/cabot-open"] = model_files(OPEN_MODEL)
    for prefix, listing in listings.items():
        files |= {f"{prefix}/{name}": path for name, path in listing.files.items()}
    left_out = tuple(link for listing in listings.values() for link in listing.left_out)
    return Repository("space", "explore-and-tell", "space", files, left_out)
