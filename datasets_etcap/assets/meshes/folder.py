"""A folder of meshes: `<category>/<name>/model.obj` or `<category>/<name>.glb`."""

import logging
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets_etcap.assets.asset import Credit
from datasets_etcap.assets.meshes.entry import (
    UNSTATED,
    MeshEntry,
    category_named,
    read_json_object,
    upright_rotation,
)
from datasets_etcap.assets.meshes.model_files import decode
from datasets_etcap.errors import InputError

SETTINGS_FILE = "assets.json"

_USUAL_UP = {".obj": "z", ".glb": "y"}
_SETTINGS = ("up", "unit", "creator", "licence")
_HEADER_BYTES = 2048

logger = logging.getLogger(__name__)


def folder_entries(root: Path) -> list[MeshEntry]:
    entries: dict[str, MeshEntry] = {}
    root_settings = _settings(root, {})
    for folder in filter(Path.is_dir, _children(root)):
        for name, path, settings in _models(folder, _settings(folder, root_settings)):
            mesh_id = f"{folder.name}/{name}"
            if mesh_id in entries:
                raise InputError(f"{path}: another mesh in its folder is also called {name!r}; rename one")
            entries[mesh_id] = file_entry(root.name, mesh_id, category_named(folder.name), path, settings)
    return list(entries.values())


def file_entry(
    source: str, mesh_id: str, category: str, path: Path, settings: Mapping[str, Any]
) -> MeshEntry:
    settings = _credit_in_header(path) | dict(settings)
    return MeshEntry(
        source=source,
        id=mesh_id,
        category=category,
        container=path.parent,
        members=(path.name,),
        rotation=upright_rotation(settings.get("up", _USUAL_UP.get(path.suffix.lower(), "z")), path),
        credit=Credit(str(settings.get("creator", UNSTATED)), str(settings.get("licence", UNSTATED))),
        unit=_checked_unit(settings.get("unit", 1.0), path),
    )


def _models(folder: Path, settings: dict[str, Any]) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    for child in _children(folder):
        if _is_mesh(child):
            yield child.stem, child, settings
        elif child.is_dir():
            meshes = [path for path in _children(child) if _is_mesh(path)]
            named = [path for path in meshes if path.stem.lower() == "model"]
            if named or len(meshes) == 1:
                yield child.name, (named or meshes)[0], _settings(child, settings)
            elif meshes:
                logger.warning("warning: %s: is left out: none of its meshes is called model.obj", child)


def _children(folder: Path) -> list[Path]:
    # macOS leaves "._model.obj" and "__MACOSX" in what it copies and zips.
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(visible, key=lambda path: path.name)


def _is_mesh(path: Path) -> bool:
    return path.suffix.lower() in _USUAL_UP and not path.is_dir()


def _settings(folder: Path, inherited: dict[str, Any]) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        return inherited
    found = {"licence" if key == "license" else key: value for key, value in read_json_object(path).items()}
    for key in found:
        if key not in _SETTINGS:
            raise InputError(f"{path}: {key!r} is not one of the settings {', '.join(_SETTINGS)}")
    upright_rotation(found.get("up", "z"), path)
    _checked_unit(found.get("unit", 1.0), path)
    return inherited | found


def _checked_unit(unit: object, where: Path) -> float:
    if isinstance(unit, bool) or not isinstance(unit, int | float) or not 0 < unit < math.inf:
        raise InputError(f'{where}: "unit" must be a positive number of metres, not {unit!r}')
    return float(unit)


def _credit_in_header(path: Path) -> dict[str, Any]:
    """The copyright line and Creative Commons link with which scans such as Google's begin."""
    if path.suffix.lower() != ".obj" or path.is_symlink() or not path.is_file():
        return {}
    with path.open("rb") as stream:
        header = decode(stream.read(_HEADER_BYTES))
    credit = {}
    if creator := re.search(
        r"^#\s*Copyright\s+(?:\(c\)|©)?[\s\d,-]*(.*\w)", header, re.MULTILINE | re.IGNORECASE
    ):
        credit["creator"] = creator[1]
    if licence := re.search(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)", header):
        credit["licence"] = f"CC {licence[1].upper()} {licence[2]}"
    return credit
