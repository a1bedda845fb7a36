"""The paper's splits and subsets: their names, their sizes, and the objects that each may hold."""

from collections import Counter

import numpy as np

from datasets_etcap import simulator
from datasets_etcap.assets.asset import Asset
from datasets_etcap.assets.categories import NOVEL_CATEGORIES
from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.errors import InputError

SPLITS = ("train", "validation", "test")
SUBSETS = ("common", "novel_instance", "novel_category")

PAPER_SCENES = 10_000
_PAPER_SUBSET_SCENES = {"common": 300, "novel_instance": 300, "novel_category": 238}
_PAPER_TEST_SCENES = sum(_PAPER_SUBSET_SCENES.values())


def parse_split(name: str) -> tuple[str, str | None]:
    """The split and the subset, if any, of a name such as "test" or "test_common"."""
    split, underscore, subset = name.partition("_")
    split = "validation" if split == "val" else split
    if split not in SPLITS or (underscore and subset not in SUBSETS):
        endings = ", ".join(f"_{subset}" for subset in SUBSETS)
        raise InputError(f"no split is named {name!r}: use {', '.join(SPLITS)}, optionally with {endings}")
    return split, subset or None


def split_sizes(scenes: int, only: str | None = None) -> dict[tuple[str, str], int]:
    """How many of `scenes` go to each split and subset. With `only`, they all go to that one."""
    if only is None:
        # Even a handful of scenes gives every split one.
        held_out = max(round(scenes * _PAPER_TEST_SCENES / PAPER_SCENES), int(scenes >= len(SPLITS)))
        totals = {"train": scenes - 2 * held_out, "validation": held_out, "test": held_out}
    else:
        split, subset = parse_split(only)
        if split == "train" and subset not in (None, "common"):
            raise InputError(f"the training split holds nothing novel, so there is no {only!r}")
        if subset is not None:
            return {(split, subset): scenes}
        totals = {split: scenes}
    sizes = {
        (split, subset): size
        for split, total in totals.items()
        for subset, size in ({"common": total} if split == "train" else _subset_sizes(total)).items()
    }
    return {group: size for group, size in sizes.items() if size}


def room_split_sizes(scenes: int, only: str | None = None) -> dict[tuple[str, str], int]:
    """The same for rooms, whose validation and test splits are of new instances, unless `only` names a subset."""
    named = None if only is None else parse_split(only)[1]
    sizes: Counter[tuple[str, str]] = Counter()
    for (split, subset), size in split_sizes(scenes, only).items():
        sizes[split, subset if named or split == "train" else "novel_instance"] += size
    return dict(sizes)


def _subset_sizes(total: int) -> dict[str, int]:
    novel_category = round(total * _PAPER_SUBSET_SCENES["novel_category"] / _PAPER_TEST_SCENES)
    rest = total - novel_category
    return {"common": rest - rest // 2, "novel_instance": rest // 2, "novel_category": novel_category}


def draw_subset_assets(subset: str, library: AssetLibrary, rng: np.random.Generator) -> list[Asset]:
    """A scene's objects, base first. Training scenes are drawn as `common` ones are."""
    assets = simulator.draw_assets(rng, library, "train")
    if subset == "novel_instance":
        held_out = rng.integers(len(assets) // 2 + 1, len(assets) + 1)
        for index in rng.permutation(len(assets))[:held_out]:
            assets[index] = (library.draw_placing if index else library.draw_base)(rng, "held_out")
    elif subset == "novel_category":
        assets[rng.integers(1, len(assets))] = library.draw_placing(rng, "any", NOVEL_CATEGORIES)
    return assets


def draw_subset_room_assets(subset: str, library: AssetLibrary, rng: np.random.Generator) -> list[Asset]:
    """A room's objects, furniture first. Under `novel_instance` all of them are new."""
    from datasets_etcap.worlds.rooms import draw_room_assets

    assets = draw_room_assets(rng, library, "held_out" if subset == "novel_instance" else "train")
    if subset == "novel_category":
        assets[-1] = library.draw_placing(rng, "any", NOVEL_CATEGORIES)
    return assets
