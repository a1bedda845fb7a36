"""Content hashes, to tell whether files are the same ones as before."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """Of their contents alone, so that a moved folder keeps its digest."""
    return hashlib.sha256("".join(file_digest(path) for path in sorted(paths)).encode()).hexdigest()
