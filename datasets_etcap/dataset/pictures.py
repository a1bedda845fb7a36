"""A scene's pictures. Stored ones and those rendered on demand both come from here, so they are the same."""

import io

import numpy as np
from PIL import Image

from datasets_etcap.dataset.records import DetectionRecord, SceneRecord
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.rendering import open_renderer, visible_boxes
from datasets_etcap.simulator.world import Pose


def encode_png(picture: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def decode_picture(content: bytes) -> np.ndarray:
    with Image.open(io.BytesIO(content)) as image:
        return np.array(image.convert("RGB"))


def detection_poses(record: SceneRecord) -> list[Pose]:
    """The views of the `detection` config: each good viewpoint, and the middle of each trajectory."""
    middles = [trajectory.poses[(len(trajectory.poses) - 1) // 2] for trajectory in record.trajectories]
    return [*record.good_viewpoints, *middles]


def seen_objects(boxes: np.ndarray, categories: list[str]) -> tuple[np.ndarray, list[str]]:
    """Of one view's `visible_boxes` and the scene's categories, those of the objects in view."""
    seen = np.flatnonzero(boxes.any(axis=1))
    return boxes[seen], [categories[index] for index in seen]


class Photographer:
    """Renders one scene's pictures."""

    def __init__(self, record: SceneRecord, renderer: str) -> None:
        if record.scene is None:
            raise InputError(f"scene {record.scene_id}: has no stored pictures, and no scene to render")
        self.record = record
        self._categories = [item.category for item in record.scene.objects]
        self._renderer = open_renderer(record.scene, renderer)

    def pictures(self, poses: list[Pose]) -> np.ndarray:
        return self._renderer.render(poses).rgb

    def boxes(self, poses: list[Pose]) -> np.ndarray:
        return visible_boxes(self._renderer.segment(poses), len(self._categories))

    def detection(self, pose: Pose) -> DetectionRecord:
        views = self._renderer.render([pose])
        boxes = visible_boxes(views.segmentation, len(self._categories))[0]
        seen = seen_objects(boxes, self._categories)
        return DetectionRecord(self.record.scene_id, pose, views.rgb[0], *seen)
