"""A scene with its views, on its way into a dataset: with the pictures, or with paths in their place."""

from datasets_etcap.dataset.picture_paths import picture_path
from datasets_etcap.dataset.pictures import Photographer, detection_poses, encode_png, seen_objects
from datasets_etcap.dataset.records import SceneEntry, SceneRecord, UnrenderedDetection


def entry_with_pictures(record: SceneRecord, renderer: str, trajectories: int | None = None) -> SceneEntry:
    """Of all its trajectories, or of the first few."""
    photographer = Photographer(record, renderer)
    pictures = {
        trajectory.trajectory_id: [encode_png(view) for view in photographer.pictures(trajectory.poses)]
        for trajectory in record.trajectories[:trajectories]
    }
    return SceneEntry(record, pictures, [photographer.detection(pose) for pose in detection_poses(record)])


def entry_with_paths(record: SceneRecord, address: str) -> SceneEntry:
    """Its boxes are the fast renderer's whichever draws the pictures, as Kubric would take seconds a view."""
    paths = {
        trajectory.trajectory_id: [picture_path(address, pose) for pose in trajectory.poses]
        for trajectory in record.trajectories
    }
    poses = detection_poses(record)
    detections = [
        UnrenderedDetection(pose, picture_path(address, pose), *seen_objects(boxes, record.categories))
        for pose, boxes in zip(poses, Photographer(record, "fast").boxes(poses), strict=True)
    ]
    return SceneEntry(record, paths, detections)
