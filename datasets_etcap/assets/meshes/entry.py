"""A real mesh before it is read: where it lies, which way is up, and who made it."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from datasets_etcap.assets.asset import Credit
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.assets.meshes.containers import read_file
from datasets_etcap.assets.meshes.layouts import SHAPENET_CATEGORIES
from datasets_etcap.assets.meshes.model_files import plain_text
from datasets_etcap.errors import InputError

UNSTATED = "not stated"
NEWEST_READING = 2

_UPRIGHT = {
    "x": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "z": np.eye(3),
}
_CATEGORY_OF_NOUN = (
    {noun.removeprefix("pair of "): name for name, category in CATEGORIES.items() for noun in category.nouns}
    | {name: name for name in CATEGORIES}
    | SHAPENET_CATEGORIES
)


@dataclass(frozen=True, eq=False)
class MeshEntry:
    source: str
    id: str
    category: str
    container: Path  # a folder or an archive
    members: tuple[str, ...]  # the mesh file is the first of these that the container holds
    rotation: np.ndarray  # (3, 3): from the file's axes to ours
    credit: Credit = Credit(UNSTATED, UNSTATED)  # noqa: RUF009
    unit: float = 1.0  # metres per unit of the file
    size: tuple[float, float, float] | None = None  # the box, in our axes, that it is stretched to fill
    stated_diagonal: float | None = None  # of the bounds that a manifest gives, in the file's units
    collision_file: str | None = None  # beside the mesh file, and made of convex pieces
    root: Path | None = None  # a folder around `container`, in which its textures may lie too
    reading: int = NEWEST_READING  # 1 is that of scene format 1: see `first_reading`
    first_rotation: np.ndarray | None = None  # where that reading stood it up differently
    is_own_furniture: bool = False  # a base, though its category is not one of ours

    @cached_property
    def as_first_read(self) -> "MeshEntry":
        rotation = self.rotation if self.first_rotation is None else self.first_rotation
        return replace(self, reading=1, rotation=rotation)


def upright_rotation(up: object, where: object) -> np.ndarray:
    """The rotation that turns the axis named `up` to +z."""
    if not isinstance(up, str) or up.lower() not in _UPRIGHT:
        raise InputError(f'{where}: "up" must be "x", "y" or "z", not {up!r}')
    return _UPRIGHT[up.lower()]


def category_named(name: str) -> str:
    """Our category for a name such as "Shoe", "remote_control", "couches" or a synset; any other name, tidied."""
    name = re.sub(r"[\s_-]+", " ", name).strip().lower()
    forms = (name, name.removesuffix("s"), name.removesuffix("es"), name + "s")
    return next((_CATEGORY_OF_NOUN[form] for form in forms if form in _CATEGORY_OF_NOUN), name or "object")


def read_json_object(path: Path) -> dict[str, Any]:
    text = plain_text(read_file(path))
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: must hold a JSON object, not a {type(content).__name__}")
    return content
