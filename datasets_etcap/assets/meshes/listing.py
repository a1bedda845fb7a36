"""What a source of meshes holds, before any of them is read."""

from pathlib import Path
from typing import NamedTuple

from datasets_etcap.assets.meshes.entry import MeshEntry


class SkippedFile(NamedTuple):
    path: Path
    reason: str
    is_expected: bool = False  # as most of a furniture library is, so it earns no warning


class Listing(NamedTuple):
    entries: list[MeshEntry]
    skipped: list[SkippedFile]
    other_files: tuple[Path, ...] = ()  # no meshes, but a mesh may turn out to use them
