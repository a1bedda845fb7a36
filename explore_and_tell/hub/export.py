"""Writing the repositories into a folder that may hold a user's own files."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from datasets_etcap.digests import file_digest, remembered_digest
from datasets_etcap.errors import InputError, check_format_version
from datasets_etcap.files import atomic_path, write_text
from explore_and_tell.hub.repositories import Repository

# The digests of what earlier exports wrote. Only a file that still has its digest is replaced or removed.
RECEIPT = ".cabot-export.json"
FORMAT_VERSION = 1


def export(repositories: Sequence[Repository], out: Path) -> int:
    """Copy them under `out`, with links resolved. Returns how many files had to be written."""
    sources = {f"{repo.folder}/{name}": path for repo in repositories for name, path in repo.files.items()}
    _check_apart(sources, out)
    wanted = {name: remembered_digest(path) for name, path in sources.items()}
    receipt = _read_receipt(out / RECEIPT)
    present = {name: file_digest(out / name) for name in {*wanted, *receipt} if (out / name).is_file()}
    ours = {name: digest for name, digest in receipt.items() if present.get(name) == digest}

    to_write = [name for name in wanted if present.get(name) != wanted[name]]
    for name in to_write:
        if name not in ours and (obstacle := _obstacle(out / name)):
            raise InputError(
                f"{obstacle}: already exists, and is not as an export left it. Nothing was written: "
                "move it away, or export to another folder"
            )
    # Every file is copied in full before the first takes its place.
    with ExitStack() as placing:
        for name in to_write:
            shutil.copyfile(sources[name], placing.enter_context(atomic_path(out / name)))
    in_use = {path.resolve() for path in sources.values()}  # an earlier export may be this one's source
    for name in ours.keys() - wanted.keys():
        if (out / name).resolve() not in in_use:
            _remove(out, name)

    written = {name: digest for name, digest in wanted.items() if name in ours or name in to_write}
    write_text(out / RECEIPT, json.dumps({"format_version": FORMAT_VERSION, "files": written}, indent=1))
    return len(to_write)


def _check_apart(sources: dict[str, Path], out: Path) -> None:
    """An export inside one of its own sources would be copied into the next export."""
    if any(map(out.resolve().is_relative_to, {path.parent.resolve() for path in sources.values()})):
        raise InputError(f"{out}: lies in one of the folders being exported; choose another")


def _remove(out: Path, name: str) -> None:
    """With the folders that it leaves empty, which would pass for a model or a config."""
    (out / name).unlink()
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (out / parent).rmdir()


def _obstacle(target: Path) -> Path | None:
    if target.exists() or target.is_symlink():
        return target
    return next((parent for parent in target.parents if parent.exists() and not parent.is_dir()), None)


def _read_receipt(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        receipt = json.loads(path.read_bytes())
        version, files = receipt["format_version"], dict(receipt["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error!r}); delete it and export again") from error
    check_format_version(version, FORMAT_VERSION, str(path))
    folder = path.parent.resolve()
    return {
        name: digest for name, digest in files.items() if (folder / name).resolve().is_relative_to(folder)
    }
