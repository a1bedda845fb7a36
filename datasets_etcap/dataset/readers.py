"""Reading a dataset folder, generated or imported, as lazy sequences of records that pickle.

Pictures that the folder does not store are rendered from its scenes.
"""

import os
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.assets.source import BUILTIN
from datasets_etcap.dataset.manifest import read_manifest
from datasets_etcap.dataset.pictures import Photographer, decode_picture, detection_poses
from datasets_etcap.dataset.records import DetectionRecord, SceneRecord, TrajectoryRecord
from datasets_etcap.dataset.schema import detection_record, row_trajectory, scene_record
from datasets_etcap.dataset.splits import parse_split
from datasets_etcap.dataset.tables import ShardedTable
from datasets_etcap.errors import InputError

Record = TypeVar("Record")

_TRAJECTORY_IDS = "trajectories.list.element.trajectory_id"


def read_scenes(folder: str | Path, split: str, library: AssetLibrary | None = None) -> Sequence[SceneRecord]:
    """The scenes of a split, such as "test" or "test_common".

    Real meshes come from `library`, or else from where they were when the dataset was written.
    """
    return _Scenes(folder, split, library)


def read_trajectories(
    folder: str | Path, split: str, library: AssetLibrary | None = None
) -> "PictureRecords[TrajectoryRecord]":
    """Every trajectory, scene after scene. Rendering is fastest in that order: a scene is lit only once."""
    return _Trajectories(_Scenes(folder, split, library))


def read_detections(
    folder: str | Path, split: str, library: AssetLibrary | None = None
) -> "PictureRecords[DetectionRecord]":
    """Pictures with their objects' boxes, scene after scene."""
    return _Detections(_Scenes(folder, split, library))


def library_of(asset_sources: Sequence[str]) -> AssetLibrary:
    """The places that `ETCAP_ASSETS` lists, and those of a dataset's sources that are still there."""
    given = [path for path in os.environ.get("ETCAP_ASSETS", "").split(os.pathsep) if path]
    # A source that has moved matters only to the scenes that use it, and they will name it.
    remaining = [path for path in asset_sources if path == BUILTIN or Path(path).exists()]
    return AssetLibrary([*given, *remaining] or [BUILTIN])


class _Records(Sequence[Record]):
    _addresses: Sequence[Any]

    @abstractmethod
    def _read(self, address: Any) -> Record: ...

    def __len__(self) -> int:
        return len(self._addresses)

    @overload
    def __getitem__(self, index: int) -> Record: ...

    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...

    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        if isinstance(index, slice):
            return [self._read(address) for address in self._addresses[index]]
        return self._read(self._addresses[index])


class _Scenes(_Records[SceneRecord]):
    def __init__(self, folder: str | Path, name: str, library: AssetLibrary | None) -> None:
        self.split, subset = parse_split(name)
        self.manifest = read_manifest(folder)
        self.folder = Path(folder).resolve()
        self.table = self.open("scenes")
        rows = enumerate(self.table.scan("subset"))
        self._addresses = [index for index, row in rows if subset in (None, row["subset"])]
        if not self._addresses:
            held = ", ".join(group.replace("/", "_") for group in self.manifest.groups)
            raise InputError(f"{folder}: has no scenes in {name!r}; it holds {held}")
        self._library = library_of(self.manifest.asset_sources) if library is None else library
        self.kept = 1
        self._photographers: dict[int, Photographer] = {}  # the least recently used first

    def open(self, config: str) -> ShardedTable:
        """Rows of paths count as none: rendering from the scenes is quicker than going through them."""
        is_stored = config == "scenes" or not self.manifest.on_demand
        return ShardedTable(self.folder, self.manifest.files_of(config, self.split) if is_stored else [])

    def scan(self, *columns: str) -> list[dict[str, Any]]:
        """Some small columns, for the scenes of this sequence."""
        rows = list(self.table.scan(*columns))
        return [rows[address] for address in self._addresses]

    def photographer(self, index: int) -> Photographer:
        kept = self._photographers
        photographer = kept.pop(index) if index in kept else Photographer(self[index], self.manifest.renderer)
        kept[index] = photographer
        for old in list(kept)[: -self.kept]:
            kept.pop(old, None)
        return photographer

    def _read(self, address: int) -> SceneRecord:
        return scene_record(self.table.row(address), self._library)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_photographers": {}}


class PictureRecords(_Records[Record]):
    _scenes: _Scenes

    @abstractmethod
    def _scene_to_render(self, address: Any) -> int | None: ...

    def keep_scenes(self, count: int) -> None:
        """Keep this many scenes ready to render, at about 3 MB each, and not only the latest."""
        self._scenes.kept = max(count, 1)

    def rendered_scenes(self) -> list[int] | None:
        """The number of each record's scene, in order; None if the folder stores any of the pictures."""
        scenes = [scene for scene in map(self._scene_to_render, self._addresses) if scene is not None]
        return scenes if len(scenes) == len(self) else None


class _Trajectories(PictureRecords[TrajectoryRecord]):
    def __init__(self, scenes: _Scenes) -> None:
        self._scenes = scenes
        self._table = scenes.open("trajectories")
        stored = {row["trajectory_id"]: index for index, row in enumerate(self._table.scan("trajectory_id"))}
        self._addresses = [
            (scene, number, stored.get(trajectory["trajectory_id"]))
            for scene, row in enumerate(scenes.scan(_TRAJECTORY_IDS))
            for number, trajectory in enumerate(row["trajectories"])
        ]

    def _scene_to_render(self, address: tuple[int, int, int | None]) -> int | None:
        scene, _, stored = address
        return scene if stored is None else None

    def _read(self, address: tuple[int, int, int | None]) -> TrajectoryRecord:
        scene, number, stored = address
        if stored is None:
            photographer = self._scenes.photographer(scene)
            record = photographer.record
            scene_id, subset, captions = record.scene_id, record.subset, record.captions
            trajectory = record.trajectories[number]
            images = photographer.pictures(trajectory.poses)
        else:
            row = self._table.row(stored)
            scene_id, subset, captions = row["scene_id"], row["subset"], row["captions"]
            trajectory = row_trajectory(row)
            images = np.stack([decode_picture(image["bytes"]) for image in row["images"]])
        poses, actions, goal_captions, trajectory_id = trajectory
        return TrajectoryRecord(
            scene_id, trajectory_id, subset, images, poses, actions, captions, list(goal_captions)
        )


class _Detections(PictureRecords[DetectionRecord]):
    def __init__(self, scenes: _Scenes) -> None:
        self._scenes = scenes
        self._table = scenes.open("detection")
        stored = defaultdict(list)
        for index, row in enumerate(self._table.scan("scene_id")):
            stored[row["scene_id"]].append(index)
        addresses: list[tuple[int | None, int]] = []
        # Facts are stored exactly when a scene is, and are much the smaller column.
        for scene, row in enumerate(scenes.scan("scene_id", "facts", "good_viewpoints", _TRAJECTORY_IDS)):
            if row["scene_id"] in stored:
                addresses += [(None, index) for index in stored[row["scene_id"]]]
            elif row["facts"] is not None:
                views = len(row["good_viewpoints"]) + len(row["trajectories"])
                addresses += [(scene, view) for view in range(views)]
        self._addresses = addresses

    def _scene_to_render(self, address: tuple[int | None, int]) -> int | None:
        return address[0]

    def _read(self, address: tuple[int | None, int]) -> DetectionRecord:
        scene, index = address
        if scene is None:
            return detection_record(self._table.row(index))
        photographer = self._scenes.photographer(scene)
        return photographer.detection(detection_poses(photographer.record)[index])
