"""Content hashes, to tell whether files are the same ones as before."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any


def short_digest(*parts: Any) -> str:
    """Of bytes, text, or anything that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes | str) else json.dumps(part, sort_keys=True)
        digest.update(content if isinstance(content, bytes) else content.encode(errors="replace"))
    return digest.hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_digest(path: Path) -> str:
    """`file_digest`, but this process reads a file again only after it has changed."""
    status = path.stat()
    return _digest_at(path.resolve(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@cache
def _digest_at(path: Path, stamp: tuple[int, ...]) -> str:
    return file_digest(path)


def files_digest(paths: Iterable[Path]) -> str:
    """Of their contents alone, so that a moved folder keeps its digest."""
    return hashlib.sha256("".join(file_digest(path) for path in sorted(paths)).encode()).hexdigest()
