"""Convex pieces that stand for a mesh in a collision. Finding them is slow, so they are kept on disk."""

import json
from contextlib import suppress

import numpy as np
import trimesh
import vhacdx

from datasets_etcap.assets.asset import Geometry
from datasets_etcap.files import cache_folder, write_text

BASE_PIECES = 16
PLACING_PIECES = 8
MAX_SHIPPED_PIECES = 64

_VOXELS = 40_000
_CORNERS_PER_PIECE = 32


def convex_pieces(geometry: Geometry, key: str, most: int) -> list[np.ndarray]:
    """A coarse V-HACD decomposition. A cache that is damaged or cannot be written only costs time."""
    name = f"{key}-{most}-{_VOXELS}-{_CORNERS_PER_PIECE}.json"
    with suppress(OSError, ValueError, TypeError):
        stored = json.loads((cache_folder("hulls") / name).read_text(encoding="utf-8"))
        if pieces := [np.array(piece, dtype=float).reshape(-1, 3) for piece in stored]:
            return pieces
    pieces = _decompose(geometry, most)
    with suppress(OSError):
        write_text(cache_folder("hulls") / name, json.dumps([piece.tolist() for piece in pieces]))
    return pieces


def shipped_pieces(corners: np.ndarray) -> list[np.ndarray]:
    """The connected parts of a collision mesh that was decomposed already; none if it plainly was not."""
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners))
    labels = trimesh.graph.connected_component_labels(mesh.face_adjacency, node_count=len(mesh.faces))
    parts = [mesh.vertices[np.unique(mesh.faces[labels == label])] for label in np.unique(labels)]
    return parts if 1 < len(parts) <= MAX_SHIPPED_PIECES else []


def _decompose(geometry: Geometry, most: int) -> list[np.ndarray]:
    points = geometry.vertices.astype(float)
    size = np.ptp(points, axis=0).max()
    hulls = vhacdx.compute_vhacd(
        points / size,
        np.insert(geometry.faces, 0, 3, axis=1).astype(np.uint32).ravel(),
        maxConvexHulls=most,
        resolution=_VOXELS,
        minimumVolumePercentErrorAllowed=4.0,
        maxRecursionDepth=6,
        maxNumVerticesPerCH=_CORNERS_PER_PIECE,
        asyncACD=False,
    )
    return [corners * size for corners, _ in hulls if len(corners)] or [points]
