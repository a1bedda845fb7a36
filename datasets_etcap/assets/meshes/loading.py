"""Reading the mesh that an entry points to, and standing it upright."""

import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from datasets_etcap.assets.asset import Geometry
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.assets.meshes import hulls
from datasets_etcap.assets.meshes.containers import open_container
from datasets_etcap.assets.meshes.entry import MeshEntry
from datasets_etcap.assets.meshes.glb import read_glb
from datasets_etcap.assets.meshes.model_files import ModelFiles
from datasets_etcap.assets.meshes.obj import read_obj
from datasets_etcap.assets.meshes.surface_colour import surface_colour
from datasets_etcap.assets.meshes.triangles import Patch, build_geometry, face_areas
from datasets_etcap.errors import InputError, first_line

READERS = {".obj": read_obj, ".glb": read_glb}

_MESHES_IN_MEMORY = 48
_LARGEST_COORDINATE = 1e12


@dataclass(frozen=True, eq=False)
class Mesh:
    """Upright, with its origin under the centre of its footprint, and not yet scaled."""

    entry: MeshEntry
    path: Path
    sha256: str
    geometry: Geometry
    origin: np.ndarray  # (3,): where that origin lies in the file's coordinates, once they are rotated

    @cached_property
    def colour(self) -> str:
        return surface_colour(self.geometry)

    @cached_property
    def convex_pieces(self) -> list[np.ndarray]:
        category = CATEGORIES.get(self.entry.category)
        most = hulls.BASE_PIECES if category and category.is_base else hulls.PLACING_PIECES
        return self._shipped_pieces() or hulls.convex_pieces(self.geometry, self.sha256, most)

    def _shipped_pieces(self) -> list[np.ndarray]:
        name = self.entry.collision_file
        if name is None:
            return []
        beside = tuple(posixpath.join(posixpath.dirname(member), name) for member in self.entry.members)
        try:
            with _open_model(self.entry.container, beside) as files:
                corners = np.concatenate([patch.corners for patch in _read_patches(files)])
        except InputError:
            return []
        return hulls.shipped_pieces(corners @ self.entry.rotation.T - self.origin)


@lru_cache(maxsize=_MESHES_IN_MEMORY)
def load_mesh(entry: MeshEntry) -> Mesh:
    with _open_model(entry.container, entry.members) as files:
        patches = _read_patches(files)
    turned = [patch.corners @ entry.rotation.T for patch in patches]
    points = np.concatenate(turned).reshape(-1, 3)
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.append((low + high)[:2] / 2, low[2])
    stretch = np.ones(3)
    if entry.size is not None:
        np.divide(entry.size, high - low, out=stretch, where=high > low)
    geometry = build_geometry(
        [p._replace(corners=(corners - origin) * stretch) for p, corners in zip(patches, turned, strict=True)]
    )
    # A mesh that is turned or stretched differently has changed too.
    placement = np.round(np.append(entry.rotation, entry.size or ()) * 1e6).astype("<i8").tobytes()
    return Mesh(entry, files.path, hashlib.sha256(files.digest() + placement).hexdigest(), geometry, origin)


@contextmanager
def _open_model(path: Path, members: tuple[str, ...]) -> Iterator[ModelFiles]:
    with open_container(path) as container:
        present = (member for member in members[:-1] if container.read(member) is not None)
        yield ModelFiles(container, next(present, members[-1]))


def _read_patches(files: ModelFiles) -> list[Patch]:
    reader = READERS.get(files.path.suffix.lower())
    if reader is None:
        raise files.error("only OBJ and GLB meshes are read")
    try:
        patches = reader(files)
    except InputError:
        raise
    except IndexError as error:
        raise files.error("is damaged: it refers to a vertex or part that it does not hold") from error
    except Exception as error:  # trimesh meets a damaged file with almost any exception
        raise files.error(f"is not a readable mesh ({first_line(error)})") from error
    files.check_triangles(sum(len(patch.corners) for patch in patches))
    for patch in patches:
        if patch.corners.shape[1:] != (3, 3) or not (np.abs(patch.corners) < _LARGEST_COORDINATE).all():
            raise files.error("has a vertex that is not three finite numbers")
    if not any(face_areas(patch.corners).any() for patch in patches):
        raise files.error("holds no triangles: it is empty, or not a mesh")
    return patches
