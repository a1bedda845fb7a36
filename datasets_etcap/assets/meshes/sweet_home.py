"""A Sweet Home 3D furniture library: a zip of OBJ models with a catalogue."""

import re
from pathlib import Path

import numpy as np

from datasets_etcap.assets.asset import Credit
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.assets.meshes.containers import inner_name, open_container
from datasets_etcap.assets.meshes.entry import UNSTATED, MeshEntry, category_named, upright_rotation
from datasets_etcap.assets.meshes.listing import Listing, SkippedFile
from datasets_etcap.assets.meshes.model_files import plain_text
from datasets_etcap.assets.meshes.sweet_home_labels import LABELS
from datasets_etcap.errors import InputError

CATALOGUE = "PluginFurnitureCatalog.properties"


def list_library(path: Path) -> Listing:
    """The models that belong to one of our categories. The rest (doors, trees, people) are left out."""
    with open_container(path) as container:
        catalogue = container.read(CATALOGUE)
    if catalogue is None:
        raise InputError(f"{path}: is not a Sweet Home 3D library: it holds no {CATALOGUE}")
    models: dict[str, dict[str, str]] = {"": {}}
    for key, value in _properties(plain_text(catalogue)).items():
        field, _, number = key.partition("#")
        models.setdefault(number, {})[field] = value
    library = models.pop("")
    listing = Listing([], [])
    for model in models.values():
        member, category = model.get("model", ""), _category(model)
        if category and member.lower().endswith(".obj"):
            listing.entries.append(_entry(path, library | {"id": member} | model, category))
        else:
            reason = "is not an OBJ file" if category else "is of none of our categories"
            listing.skipped.append(SkippedFile(path / member.lstrip("/"), reason, is_expected=not category))
    return listing


def _properties(text: str) -> dict[str, str]:
    """Java's properties format."""
    text = re.sub(r"(?<!\\)\\\n[ \t]*", "", text)
    pairs = re.findall(r"^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=:][ \t]*(.*)$", text, re.MULTILINE)

    def unescape(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else " " if match[2] in "nrt" else match[2]

    return {
        key.replace("\\", ""): " ".join(re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", unescape, value).split())
        for key, value in pairs
    }


def _category(model: dict[str, str]) -> str | None:
    collection, _, name = model.get("id", "").partition("#")
    if collection in LABELS:
        return LABELS[collection].get(name)
    category = category_named(model.get("name", ""))
    return category if category in CATEGORIES else None


def _entry(path: Path, model: dict[str, str], category: str) -> MeshEntry:
    member = inner_name(model["model"].lstrip("/"))
    if member is None:
        raise InputError(f"{path}: the model {model['model']!r} escapes the archive's folder")
    try:
        width, depth, height = size = [float(model[side]) / 100 for side in ("width", "depth", "height")]
        rotation = np.array(model.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), dtype=float).reshape(
            3, 3
        )
        if not (np.isfinite(size).all() and min(size) > 0 and abs(np.linalg.det(rotation)) > 0.5):
            raise ValueError
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: {model['id']!r} needs a positive width, depth and height, and a valid modelRotation"
        ) from error
    return MeshEntry(
        source=path.stem,
        id=model["id"],
        category=category,
        container=path,
        members=(member,),
        rotation=upright_rotation("y", path) @ rotation,
        credit=Credit(model.get("creator") or UNSTATED, model.get("license") or UNSTATED),
        size=(width, depth, height),
    )
