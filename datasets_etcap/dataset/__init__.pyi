from .builder import EtCapBuilder as EtCapBuilder
from .generation import GeneratedScenes as GeneratedScenes
from .manifest import Manifest as Manifest, read_manifest as read_manifest, read_vocabulary as read_vocabulary
from .readers import (
    read_detections as read_detections,
    read_scenes as read_scenes,
    read_trajectories as read_trajectories,
)
from .records import (
    Description as Description,
    DetectionRecord as DetectionRecord,
    SceneEntry as SceneEntry,
    SceneRecord as SceneRecord,
    SceneSource as SceneSource,
    TrajectoryRecord as TrajectoryRecord,
)
from .rewriting import StoredScenes as StoredScenes
from .splits import SPLITS as SPLITS, SUBSETS as SUBSETS, parse_split as parse_split
from .writer import Written as Written, write_dataset as write_dataset
