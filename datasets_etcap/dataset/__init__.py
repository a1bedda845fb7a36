"""ET-Cap on disk: generating, writing and reading Parquet datasets that `load_dataset` opens."""

from typing import TYPE_CHECKING, Any

from datasets_etcap.dataset.fingerprint import digest_of_files
from datasets_etcap.dataset.generation import GeneratedScenes
from datasets_etcap.dataset.manifest import Manifest, read_manifest, read_vocabulary
from datasets_etcap.dataset.readers import read_detections, read_scenes, read_trajectories
from datasets_etcap.dataset.records import (
    Description,
    DetectionRecord,
    SceneEntry,
    SceneRecord,
    SceneSource,
    TrajectoryRecord,
)
from datasets_etcap.dataset.splits import SPLITS, SUBSETS, parse_split
from datasets_etcap.dataset.writer import Written, write_dataset

if TYPE_CHECKING:
    from datasets_etcap.dataset.builder import EtCapBuilder

__all__ = [
    "SPLITS",
    "SUBSETS",
    "Description",
    "DetectionRecord",
    "EtCapBuilder",
    "GeneratedScenes",
    "Manifest",
    "SceneEntry",
    "SceneRecord",
    "SceneSource",
    "TrajectoryRecord",
    "Written",
    "digest_of_files",
    "parse_split",
    "read_detections",
    "read_manifest",
    "read_scenes",
    "read_trajectories",
    "read_vocabulary",
    "write_dataset",
]


def __getattr__(name: str) -> Any:
    if name == "EtCapBuilder":  # it imports `datasets`, which is slow
        from datasets_etcap.dataset.builder import EtCapBuilder

        return EtCapBuilder
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
