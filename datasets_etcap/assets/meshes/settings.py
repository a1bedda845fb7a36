"""What is said of a mesh in a folder: by `assets.json`, and at the top of its own file."""

import re
from pathlib import Path
from typing import Any

from datasets_etcap.assets.meshes.entry import read_json_object, upright_rotation
from datasets_etcap.assets.meshes.model_files import plain_text
from datasets_etcap.errors import InputError

SETTINGS_FILE = "assets.json"

_SETTINGS = ("up", "unit", "furniture", "creator", "licence")
_HEADER_BYTES = 2048


def read_settings(folder: Path) -> dict[str, Any]:
    """Those of the folder's own file. A credit that is null or blank counts as absent."""
    path = folder / SETTINGS_FILE
    if not path.is_file():
        return {}
    found = {"licence" if key == "license" else key: value for key, value in read_json_object(path).items()}
    for key in found:
        if key not in _SETTINGS:
            raise InputError(f"{path}: {key!r} is not one of the settings {', '.join(_SETTINGS)}")
    upright_rotation(found.get("up", "z"), path)
    checked_unit(found.get("unit", 1.0), path)
    if not isinstance(furniture := found.get("furniture", False), bool):
        raise InputError(f'{path}: "furniture" must be true or false, without quotes, not {furniture!r:.40}')
    credit = {key: _credit_text(found.pop(key, None)) for key in ("creator", "licence")}
    return found | {key: text for key, text in credit.items() if text}


def checked_unit(unit: object, where: Path) -> float:
    if isinstance(unit, bool) or not isinstance(unit, int | float) or not 0 < unit < 1e30:
        raise InputError(f'{where}: "unit" must be a positive number of metres, not {unit!r:.40}')
    return float(unit)


def credit_in_header(path: Path) -> dict[str, str]:
    """The copyright line and Creative Commons link with which scans such as Google's begin."""
    if path.suffix.lower() != ".obj":
        return {}
    try:
        with path.open("rb") as stream:
            start = stream.read(_HEADER_BYTES)
    except OSError:  # reading the mesh will say so
        return {}
    header, credit = plain_text(start), {}
    if creator := re.search(
        r"^#\s*Copyright\s+(?:\(c\)|©)?[\s\d,-]*(.*\w)", header, re.MULTILINE | re.IGNORECASE
    ):
        credit["creator"] = creator[1]
    if licence := re.search(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)", header):
        credit["licence"] = f"CC {licence[1].upper()} {licence[2]}"
    return credit


def _credit_text(value: object) -> str:
    """Several names, or a name with its address, are joined."""
    if isinstance(value, dict | list):
        return ", ".join(
            filter(None, map(_credit_text, value.values() if isinstance(value, dict) else value))
        )
    return "" if value is None else " ".join(str(value).split())
