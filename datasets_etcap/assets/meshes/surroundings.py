"""The files that a mesh on disk may refer to: those of its source, and no others."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from datasets_etcap.assets.meshes.containers import Container, follow_name, read_file
from datasets_etcap.assets.meshes.layouts import model_folder


class Surroundings(Container):
    """Names start at the mesh's folder, and may lead anywhere in its source.

    Whoever links a mesh or a folder into a source means that model, so its own folder counts as inside too.
    """

    def __init__(self, mesh: Path, source: Path | None) -> None:
        super().__init__(mesh.parent)
        places = dict.fromkeys([mesh, _real(mesh)])
        self._starts = [place.parent for place in places]
        self._inside = [_real(folder) for folder in (*map(model_folder, places), source) if folder]

    def _read(self, name: str) -> bytes | None:
        for path in self._places(name):
            if os.path.isfile(path):  # noqa: PTH113 - pathlib's raises for a name that is too long
                self.files_read.add(_real(path))
                return read_file(path)
        return None

    def could_hold(self, name: str) -> bool:
        return any(self._places(name))

    def _places(self, name: str) -> Iterator[Path]:
        name = name.replace("\\", "/")
        if re.match(r"/|[A-Za-z]:/", name) or "\0" in name:
            return
        for start in self._starts:
            with suppress(OSError):  # a name that is too long, or a folder that may not be listed
                path = follow_name(start, name)
                if any(_real(path).is_relative_to(folder) for folder in self._inside):
                    yield path


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises at a loop of links
