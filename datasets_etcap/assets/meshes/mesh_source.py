"""A collection of real meshes as a source of the asset library."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets_etcap.assets.asset import COLOURS
from datasets_etcap.assets.mesh_asset import MeshAsset
from datasets_etcap.assets.meshes.entry import MeshEntry
from datasets_etcap.assets.meshes.folder import folder_entries
from datasets_etcap.assets.meshes.loading import load_mesh
from datasets_etcap.assets.meshes.manifest import manifest_entries
from datasets_etcap.assets.meshes.sweet_home import library_entries
from datasets_etcap.assets.source import Pool, SourceCredit
from datasets_etcap.errors import InputError

HELD_OUT_ONE_IN = 5

_LARGEST_SCALE = 1e9
_LARGEST_OBJECT = 100.0  # metres


class MeshSource:
    """Only the list of meshes is read at first; a mesh is read when it is drawn or restored."""

    def __init__(self, name: str, entries: Iterable[MeshEntry]) -> None:
        self.name = name
        self.entries = {entry.id: entry for entry in entries}
        self._pools: dict[str, dict[Pool, list[str]]] = {}
        for mesh_id in sorted(self.entries):
            pools = self._pools.setdefault(self.entries[mesh_id].category, {})
            for pool in ("any", pool_of(mesh_id)):
                pools.setdefault(pool, []).append(mesh_id)

    def categories(self) -> Sequence[str]:
        return list(self._pools)

    def instances(self, category: str, pool: Pool) -> Sequence[str]:
        return self._pools.get(category, {}).get(pool, ())

    def asset(self, category: str, instance: str) -> MeshAsset:
        return MeshAsset(self.entries[instance])

    def credits(self) -> list[SourceCredit]:
        return sorted({SourceCredit(self.name, *entry.credit) for entry in self.entries.values()})


def pool_of(mesh_id: str) -> Pool:
    """It follows from the id alone, so adding meshes never moves one between training and testing."""
    number = int.from_bytes(hashlib.sha256(mesh_id.encode(errors="replace")).digest()[:8])
    return "train" if number % HELD_OUT_ONE_IN else "held_out"


def open_sources(location: str | Path) -> list[MeshSource]:
    """What `--assets` names: a mesh folder, a manifest, a `.sh3f` library, or a folder of such libraries."""
    path = Path(location).expanduser().resolve()
    if not path.exists():
        raise InputError(f"{location}: no such asset folder, Kubric manifest or .sh3f library")
    if path.is_dir():
        libraries = sorted(child for child in path.glob("[!.]*") if child.suffix.lower() == ".sh3f")
        groups = [folder_entries(path), *map(library_entries, libraries)]
        fault = "holds no <category>/<name>/model.obj, <category>/<name>.glb or .sh3f library"
    elif path.suffix.lower() == ".json":
        groups, fault = [manifest_entries(path)], "lists no assets"
    elif path.suffix.lower() == ".sh3f":
        groups, fault = [library_entries(path)], "holds no OBJ model of any of our categories"
    else:
        groups = []
        fault = (
            "is not a folder, a Kubric manifest (.json) or a .sh3f library; a mesh goes in DIR/<category>/"
        )
    if not any(groups):
        raise InputError(f"{location}: {fault}")
    return [MeshSource(entries[0].source, entries) for entries in groups if entries]


def restore_mesh(record: Mapping[str, Any], sources: Iterable[object]) -> MeshAsset:
    """The mesh with the record's id and hash. Its source may have been moved or renamed since."""
    _check_record(record)
    entries = [
        source.entries[record["id"]]
        for source in sources
        if isinstance(source, MeshSource) and record["id"] in source.entries
    ]
    entries.sort(key=lambda entry: entry.source != record["source"])
    if not entries:
        raise InputError(
            f"needs the mesh {record['id']!r} from {record['source']!r}; "
            "give the same --assets as when the scene was made"
        )
    for entry in entries:
        if load_mesh(entry).sha256 == record["sha256"]:
            asset = MeshAsset(entry, record["scale"], record["category"], record["colour"])
            if asset.bounds().max() > _LARGEST_OBJECT:
                raise InputError(
                    f"a mesh's 'scale' of {asset.scale:g} makes it over {_LARGEST_OBJECT:g} m long"
                )
            asset.source = record["source"]
            return asset
    raise InputError(
        f"the mesh {load_mesh(entries[0]).path}, its textures or its up axis changed after the scene was made"
    )


def _check_record(record: Mapping[str, Any]) -> None:
    for key in ("category", "source", "id", "sha256"):
        if not isinstance(record.get(key), str) or not record[key]:
            raise InputError(f"a mesh's {key!r} must be text, not {record.get(key)!r}")
    scale = record.get("scale")
    if isinstance(scale, bool) or not isinstance(scale, int | float) or not 0 < scale < _LARGEST_SCALE:
        raise InputError(f"a mesh's 'scale' must be above 0 and below {_LARGEST_SCALE:g}, not {scale!r:.40}")
    if record.get("colour") not in COLOURS:
        raise InputError(f"a mesh's 'colour' must be one of our colour words, not {record.get('colour')!r}")
