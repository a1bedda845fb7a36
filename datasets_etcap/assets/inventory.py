"""Reading everything in a source, to tell what becomes of each of its files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from datasets_etcap.assets.asset import Asset
from datasets_etcap.assets.builtin import builtin_asset
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.assets.mesh_asset import MeshAsset
from datasets_etcap.assets.meshes.layouts import SCAN_METADATA
from datasets_etcap.assets.meshes.listing import Listing, SkippedFile
from datasets_etcap.assets.meshes.mesh_source import list_source
from datasets_etcap.assets.source import BUILTIN
from datasets_etcap.errors import InputError


class UsableObject(NamedTuple):
    asset: Asset
    path: Path | None  # a built-in object has none
    warnings: list[str]


def take_inventory(location: str | Path) -> Iterator[UsableObject | SkippedFile]:
    """One mesh is read at a time. The built-in library shows one object of each category."""
    if str(location) == BUILTIN:
        yield from (UsableObject(builtin_asset(name, 0), None, []) for name in sorted(CATEGORIES))
        return
    for listing in list_source(location):
        yield from _read_listing(listing)


def _read_listing(listing: Listing) -> Iterator[UsableObject | SkippedFile]:
    used: set[Path] = set()
    for entry in sorted(listing.entries, key=lambda entry: (entry.category, entry.id)):
        try:
            asset = MeshAsset(entry)
        except InputError as error:
            path = entry.container / entry.members[-1]
            yield SkippedFile(path, str(error).removeprefix(f"{path}: "))
        else:
            used |= asset.mesh.files_read
            yield UsableObject(asset, asset.mesh.path, list(dict.fromkeys(asset.mesh.warnings)))
    yield from listing.skipped
    for path in listing.other_files:
        if path.resolve() not in used and path.name != SCAN_METADATA:
            yield SkippedFile(path, "is not a mesh, and no object uses it", is_expected=True)
