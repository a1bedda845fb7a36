"""Writing files so that an interruption never leaves half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Yield a scratch path beside `target`, with its suffix; it becomes `target` if the block succeeds.

    The block may write a file there, or make a folder if `target` does not exist yet.
    """
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(scratch)):
            raise OSError(error.errno, error.strerror, str(target)) from error
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_text(target: str | Path, text: str) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again: under `ETCAP_CACHE`, or else the user's cache."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "etcap"
    folder = Path(os.environ.get("ETCAP_CACHE") or default) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
