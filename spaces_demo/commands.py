"""What the page's controls do. Each takes the visit and the control's values, and some give a file."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.errors import InputError
from spaces_demo import downloads, uploads
from spaces_demo.album import Album
from spaces_demo.scenes import composed_scene
from spaces_demo.settings import as_words, one_of
from spaces_demo.steering import KEYS
from spaces_demo.visit import Visit

Values = dict[str, Any]


def change(visit: Visit, values: Values) -> None:
    visit.change(values)
    if "navigator" in values:
        visit.explore()


def download(visit: Visit, values: Values) -> Path:
    name = one_of(values.get("name"), downloads.DOWNLOADS, "download")
    if reason := visit.why_undescribed():
        raise InputError(f"There is nothing to download. {reason}")
    return downloads.save(visit, visit.on_screen.describe(visit.voice), name)


def keep_pictures(visit: Visit, values: Values) -> None:
    earlier, visit.album = visit.album, Album(_uploaded(visit, values), visit.folder)
    if earlier:
        earlier.discard()


def keep_model(visit: Visit, values: Values) -> None:
    visit.uploaded_model = uploads.keep_model(_uploaded(visit, values)[0], visit.folder)


def forget_model(visit: Visit, _: Values) -> None:
    visit.uploaded_model = None


def build(visit: Visit, values: Values) -> None:
    bases = [name for name, category in CATEGORIES.items() if category.is_base]
    base = one_of(values.get("base"), bases, "furniture")
    placing = [
        one_of(name, CATEGORIES.keys() - bases, "object") for name in _texts(values, "objects") if name
    ]
    own, changes = None, {"scene": None, "tab": "watch"}
    if visit.uploaded_model:
        category = one_of(values.get("category"), [uploads.OTHER_CATEGORY, *CATEGORIES], "your model")
        if category == uploads.OTHER_CATEGORY and (called := as_words(str(values.get("called", "")))):
            category = uploads.as_category(called)
            changes["words"] = f"{visit.settings.words}, {category}"
        own = uploads.model_asset(visit.uploaded_model, category)
    visit.change(changes, composed_scene(base, placing, own))


def _texts(values: Values, name: str) -> Sequence[str]:
    texts = values.get(name)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"The {name} must be a list of texts.")
    return texts


def _uploaded(visit: Visit, values: Values) -> list[Path]:
    paths = [Path(os.path.normpath(text)) for text in _texts(values, "paths")]
    if not paths or not all(path.is_relative_to(visit.folder.parent) and path.is_file() for path in paths):
        raise InputError("Only files that were uploaded here are read. Please choose yours again.")
    return paths


# These need nothing of a visit but its settings, so they still run for one that has been forgotten.
FRESH_STARTS = ("change", "explore", "race", "keep_pictures", "keep_model")
COMMANDS: dict[str, Callable[[Visit, Values], Path | None]] = {
    "change": change,
    "explore": lambda visit, _: visit.explore(),
    "race": lambda visit, _: visit.race(),
    "advance": lambda visit, _: visit.advance(),
    "steer": lambda visit, values: visit.steer(one_of(values.get("name"), KEYS, "move")),
    "describe": lambda visit, _: visit.describe(),
    "hand_over": lambda visit, _: visit.hand_over(),
    "compare": lambda visit, _: visit.compare(),
    "restart": lambda visit, _: visit.restart(),
    "download": download,
    "keep_pictures": keep_pictures,
    "keep_model": keep_model,
    "forget_model": forget_model,
    "fetch_open_model": lambda visit, _: visit.change({"open_model": True}),
    "build": build,
}
