"""The objects that scenes are made of: drawing new ones, and finding stored ones again."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from datasets_etcap.assets.asset import Asset
from datasets_etcap.assets.categories import CATEGORIES, NOVEL_CATEGORIES
from datasets_etcap.assets.notices import warn_once
from datasets_etcap.assets.source import BUILTIN, MEAN_WEIGHT, BuiltinSource, Pool, Source, SourceCredit
from datasets_etcap.errors import InputError

_BadInstances = dict[tuple[Source, str], set[Any]]  # by source and category


class AssetLibrary:
    """Objects from "builtin", mesh folders, Kubric manifests and Sweet Home 3D libraries.

    A draw picks a category by its frequency in ET-Cap, then one of the sources that have it, then an
    instance. When the sources have nothing to offer, such as no base, the built-in library supplies it.
    A mesh that cannot be used is named in a warning, and another is drawn.
    """

    def __init__(self, sources: Sequence[str | Path] = (BUILTIN,)) -> None:
        if isinstance(sources, str | Path):
            sources = (sources,)
        self.sources: tuple[Source, ...] = tuple(
            source for location in dict.fromkeys(sources) for source in _open(location)
        )
        self.own_furniture = _own_furniture(self.sources)  # categories that are bases, and not ours

    @property
    def placing_categories(self) -> tuple[str, ...]:
        """The placing categories that `draw_placing` gives from the pool "any"."""
        return tuple(self._offers("any", is_base=False, named=None, bad={}))

    def draw_base(self, rng: np.random.Generator, pool: Pool = "any") -> Asset:
        return self._draw(rng, pool, is_base=True, named=None)

    def draw_placing(
        self, rng: np.random.Generator, pool: Pool = "any", categories: Collection[str] | None = None
    ) -> Asset:
        """The pools "train" and "held_out" give a novel category only if `categories` names it."""
        return self._draw(rng, pool, is_base=False, named=categories)

    def restore(self, record: Mapping[str, Any]) -> Asset:
        """The asset that `Asset.to_record` described."""
        from datasets_etcap.assets.primitive_asset import PrimitiveAsset

        kind = record.get("kind")
        if kind == "primitives":
            return PrimitiveAsset.from_record(dict(record))
        if kind == "mesh":
            from datasets_etcap.assets.meshes.mesh_source import restore_mesh

            return restore_mesh(record, self.sources)
        raise InputError(f"an object's kind must be 'primitives' or 'mesh', not {kind!r}")

    def credits(self) -> list[SourceCredit]:
        """Each creator and licence in the sources of real meshes, once."""
        return sorted({credit for source in self.sources for credit in source.credits()})

    def _draw(
        self, rng: np.random.Generator, pool: Pool, is_base: bool, named: Collection[str] | None
    ) -> Asset:
        # Each draw meets the bad meshes anew, so that no scene depends on those made before it.
        bad: _BadInstances = {}
        while True:
            offers = self._offers(pool, is_base, named, bad)
            names = list(offers)
            weights = np.array(
                [CATEGORIES[n].weight if n in CATEGORIES else MEAN_WEIGHT[is_base] for n in names]
            )
            category = names[rng.choice(len(names), p=weights / weights.sum())]
            source = offers[category][rng.integers(len(offers[category]))]
            instances = source.instances(category, pool)
            if (source, category) in bad:
                instances = [key for key in instances if key not in bad[source, category]]
            instance = instances[int(rng.integers(len(instances)))]
            try:
                return source.asset(category, instance)
            except InputError as error:
                source.check_usable()
                warn_once(f"{error}; it is left out")
                bad.setdefault((source, category), set()).add(instance)

    def _offers(
        self, pool: Pool, is_base: bool, named: Collection[str] | None, bad: _BadInstances
    ) -> dict[str, list[Source]]:
        """The categories that may be drawn, in alphabetical order, each with the sources that have it."""
        if pool not in get_args(Pool):
            raise InputError(f"the pool must be one of {', '.join(get_args(Pool))}, not {pool!r}")

        def is_wanted(name: str) -> bool:
            if (CATEGORIES[name].is_base if name in CATEGORIES else name in self.own_furniture) != is_base:
                return False
            return name in named if named is not None else pool == "any" or name not in NOVEL_CATEGORIES

        for sources in (self.sources, (BuiltinSource(),)):
            offers: dict[str, list[Source]] = {}
            for source in sources:
                for name in source.categories():
                    if is_wanted(name) and len(source.instances(name, pool)) > len(
                        bad.get((source, name), ())
                    ):
                        offers.setdefault(name, []).append(source)
            if offers:
                return dict(sorted(offers.items()))
        raise InputError(f"no source has a placing object of {sorted(named or ())} in the pool {pool!r}")


def _own_furniture(sources: Sequence[Source]) -> frozenset[str]:
    kinds: dict[bool, dict[str, str]] = {True: {}, False: {}}  # a mesh of each category
    for source in sources:
        for entry in getattr(source, "entries", {}).values():
            kinds[entry.is_own_furniture][entry.category] = f"{source.name}/{entry.id}"
    if mixed := min(kinds[True].keys() & kinds[False].keys(), default=None):
        raise InputError(
            f"{kinds[True][mixed]} is furniture and {kinds[False][mixed]} is not; "
            f'set "furniture" in assets.json alike for every {mixed!r}'
        )
    return frozenset(kinds[True])


def _open(location: str | Path) -> Sequence[Source]:
    if str(location) == BUILTIN:
        return [BuiltinSource()]
    # Imported late: trimesh is slow to import, and the built-in library does not need it.
    from datasets_etcap.assets.meshes.mesh_source import open_sources

    return open_sources(location)
