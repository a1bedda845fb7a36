"""How many pixels of each object, and of each of its parts, some views show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from datasets_etcap.assets.asset import Asset, Geometry
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.rendering import open_renderer
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import Pose

_PARTS_PER_OBJECT = 2  # the most striking ones; with 64 objects the labels must still fit in a byte


class VisibleAreas(NamedTuple):
    objects: np.ndarray  # (views, objects)
    parts: dict[tuple[int, str], np.ndarray]  # (views,) for an object's index and a part's name


class Surveyor:
    """Segments a copy of the scene in which each part is an object of its own."""

    def __init__(self, scene: Scene) -> None:
        self._categories = [item.category for item in scene.objects]
        self._labels: list[tuple[int, str]] = []
        pieces = []
        for index, item in enumerate(scene.objects):
            for name, asset in _split(item.asset).items():
                self._labels.append((index, name))
                pieces.append(replace(item, asset=asset))
        self._renderer = open_renderer(replace(scene, objects=tuple(pieces)))

    def survey(self, poses: Sequence[Pose], size: int) -> VisibleAreas:
        """Areas are scaled to the pixels of a full-size picture."""
        labels = self._renderer.segment(poses, size)
        counts = np.array(
            [np.bincount(view[view > 0], minlength=len(self._labels) + 1)[1:] for view in labels]
        )
        counts = counts * (IMAGE_SIZE / size) ** 2
        owners = np.array([index for index, _ in self._labels])
        objects = counts @ (owners[:, None] == np.arange(len(self._categories)))
        return VisibleAreas(objects, dict(zip(self._labels, counts.T, strict=True)))

    def category_areas(self, poses: Sequence[Pose]) -> list[dict[str, int]]:
        """For each pose, the pixels of every category in view."""
        views = []
        for areas in self.survey(poses, IMAGE_SIZE).objects if poses else ():
            view: dict[str, int] = {}
            for index in np.flatnonzero(areas):
                view[self._categories[index]] = view.get(self._categories[index], 0) + int(areas[index])
            views.append(view)
        return views


def category_areas(scene: Scene, poses: Sequence[Pose]) -> list[dict[str, int]]:
    """For each pose, the pixels of every category in view."""
    return Surveyor(scene).category_areas(poses)


def _split(asset: Asset) -> dict[str, Asset]:
    """The asset's most striking parts by name, and the rest of it as ""."""
    from datasets_etcap.assets.primitive_asset import PrimitiveAsset  # slow to import
    from datasets_etcap.assets.primitives.tessellation import tessellate

    if not isinstance(asset, PrimitiveAsset):
        return {"": asset}
    names = ["", *(part.name for part in asset.appearance.parts[:_PARTS_PER_OBJECT])]
    labels = np.array([names.index(item.part) if item.part in names else 0 for item in asset.primitives])
    face_labels = labels[tessellate(asset.primitives).face_primitives]
    return {names[label]: _ChosenFaces(asset, face_labels == label) for label in np.unique(face_labels)}


class _ChosenFaces(Asset):
    """Some of an asset's triangles, only ever to be drawn."""

    def __init__(self, whole: Asset, chosen: np.ndarray) -> None:
        self.whole, self.chosen, self.category = whole, chosen, whole.category

    def geometry(self) -> Geometry:
        whole = self.whole.geometry()
        faces = whole.faces[self.chosen]
        used = np.zeros(len(whole.vertices), dtype=bool)
        used[faces] = True
        return replace(
            whole,
            vertices=whole.vertices[used],
            normals=whole.normals[used],
            uv=whole.uv[used],
            faces=(np.cumsum(used, dtype=np.int32) - 1)[faces],
            face_surfaces=whole.face_surfaces[self.chosen],
        )

    def bounds(self) -> np.ndarray:
        return self.whole.bounds()

    def convex_pieces(self) -> list[np.ndarray]:
        return self.whole.convex_pieces()

    def to_record(self) -> dict[str, Any]:
        return self.whole.to_record()
