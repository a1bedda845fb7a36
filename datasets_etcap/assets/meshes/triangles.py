"""From loose, painted triangles to `Geometry`: welded, smoothly shaded and not too dense."""

from collections.abc import Sequence
from typing import NamedTuple

import fast_simplification
import numpy as np
import trimesh
from PIL import Image

from datasets_etcap.assets.asset import Geometry, Surface

KEPT_TRIANGLES = 40_000
PLAIN = Surface((0.7, 0.7, 0.7))
WHITE = (1.0, 1.0, 1.0)
INVISIBLE_BELOW_OPACITY = 0.05

_CREASE_DEGREES = 40.0
_PALETTE_SIZE = 32


class Patch(NamedTuple):
    """Triangles that share a surface."""

    corners: np.ndarray  # (F, 3, 3)
    uv: np.ndarray  # (F, 3, 2)
    surface: Surface


def plain_patch(corners: np.ndarray, surface: Surface) -> Patch:
    return Patch(corners, np.zeros((len(corners), 3, 2)), surface)


def patches_by_colour(corners: np.ndarray, face_rgbs: np.ndarray) -> list[Patch]:
    return [plain_patch(corners[here], Surface(rgb)) for here, rgb in colour_groups(face_rgbs)]


def colour_groups(face_rgbs: np.ndarray) -> list[tuple[np.ndarray, tuple[float, float, float]]]:
    """Renderers know no colours per vertex, so each triangle takes the nearest of a small palette.

    Gives each colour of the palette, after the mask of the triangles that take it.
    """
    image = Image.fromarray(np.round(face_rgbs * 255).astype(np.uint8)[None]).quantize(_PALETTE_SIZE)
    labels, palette = np.asarray(image)[0], np.reshape(image.getpalette() or [], (-1, 3)) / 255
    return [(labels == i, tuple(palette[i].tolist())) for i in np.unique(labels)]


def build_geometry(patches: Sequence[Patch]) -> Geometry:
    """Normals are always computed: those in files are often absent, flipped, or stale after a stretch."""
    rows = np.concatenate(  # one for each corner: x, y, z, u, v, surface
        [
            np.dstack([patch.corners, np.nan_to_num(patch.uv), np.full((len(patch.corners), 3), index)])
            for index, patch in enumerate(patches)
        ]
    ).reshape(-1, 6)
    kept, faces = _weld(rows)
    rows = rows[kept]
    if len(faces) > KEPT_TRIANGLES:
        faces = _simplify(rows[:, :3], faces)
    corners = rows[faces]
    corners = corners[_distinct_faces(corners[..., :3])]
    rows = np.dstack([corners, _corner_normals(corners[..., :3])]).reshape(-1, 9)
    kept, faces = _weld(rows)
    rows = rows[kept].astype(np.float32)
    return Geometry(
        vertices=rows[:, :3].copy(),
        normals=rows[:, 6:].copy(),
        uv=rows[:, 3:5].copy(),
        faces=faces.astype(np.int32),
        face_surfaces=rows[faces[:, 0], 5].astype(np.int32),
        surfaces=tuple(patch.surface for patch in patches),
        closed=False,
    )


def face_areas(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(_area_vectors(corners), axis=1)


def _area_vectors(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _weld(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For one row per corner: which rows are distinct, and the faces as indices into those."""
    packed = np.ascontiguousarray(rows, dtype=np.float32) + np.float32(0)  # the sum turns -0 into 0
    keys = packed.view(f"V{packed.shape[1] * 4}").ravel()
    _, kept, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return kept, inverse.reshape(-1, 3)


def _distinct_faces(corners: np.ndarray) -> np.ndarray:
    """The faces that have an area, each once: ShapeNet repeats most of them back to back."""
    _, faces = _weld(corners.reshape(-1, 3))
    _, first = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    return np.sort(first[face_areas(corners[first]) > 0])


def _simplify(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Fewer faces over the same vertices, so that each keeps its place in the texture.

    Texture seams and changes of material are open borders here, and stay as they are: nothing cracks.
    """
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()  # its thresholds are absolute
    ideal, fewer, collapses = fast_simplification.simplify(
        points, faces, target_count=KEPT_TRIANGLES, return_collapses=True, preserve_border=True
    )
    survivor = np.arange(len(points))
    for kept, merged in collapses[::-1].tolist():
        survivor[merged] = survivor[kept]
    merged_faces = survivor[faces]
    in_use = np.unique(merged_faces[(merged_faces != np.roll(merged_faces, 1, axis=1)).all(axis=1)])
    if len(in_use) != len(ideal):
        return faces
    # Each new vertex becomes the nearest of the old ones that were merged into it.
    members = np.flatnonzero(np.isin(survivor, in_use))
    cluster = np.searchsorted(in_use, survivor[members])
    order = np.lexsort((np.linalg.norm(points[members] - ideal[cluster], axis=1), cluster))
    return members[order][np.searchsorted(cluster[order], np.arange(len(ideal)))][fewer]


def _corner_normals(corners: np.ndarray) -> np.ndarray:
    """(F, 3, 3): at each corner, the mean normal of the faces that meet there without a crease."""
    _, faces = _weld(corners.reshape(-1, 3))
    weighted = _area_vectors(corners)
    flat = weighted / np.linalg.norm(weighted, axis=1, keepdims=True)
    pairs, edges = trimesh.graph.face_adjacency(faces, return_edges=True)
    smooth = (flat[pairs[:, 0]] * flat[pairs[:, 1]]).sum(axis=1) > np.cos(np.radians(_CREASE_DEGREES))
    pairs, edges = pairs[smooth], edges[smooth]
    links = [3 * pairs + (faces[pairs] == end[:, None, None]).argmax(axis=2) for end in edges.T]
    fans = trimesh.graph.connected_component_labels(np.concatenate(links), node_count=faces.size)
    sums = np.stack([np.bincount(fans, np.repeat(axis, 3)) for axis in weighted.T], axis=1)[fans]
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return np.divide(sums, lengths, out=np.repeat(flat, 3, axis=0), where=lengths > 0).reshape(-1, 3, 3)
