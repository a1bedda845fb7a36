"""Candidate viewpoints around a scene, and the good ones among them."""

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE, project
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import CELL_SIZE, Pose, cell_position, look_at

CANDIDATES = 20
MAX_GOOD = 5
_BAND = 1.0  # metres beyond the scene's extents, in x and in y
_HEADROOM = 0.5
_NEARLY_AS_GOOD = 0.918  # of the best candidate's score; it gives about the paper's 2.4 good ones a scene
_HIDDEN = 0.01  # the least that one object can score, so that views which all miss something still rank


def candidate_viewpoints(scene: Scene, occupancy: Occupancy, rng: np.random.Generator) -> list[Pose]:
    """Up to 20 free cells off the scene's corners and above it, looking at its centre."""
    cells = occupancy.free_cells()
    beyond = np.abs(cells * CELL_SIZE + cell_position((0, 0, 0)) - (*scene.centre[:2], 0.0)) - scene.extents
    in_band = ((beyond[:, :2] >= 0) & (beyond[:, :2] <= _BAND)).all(axis=1)
    cells = cells[in_band & (beyond[:, 2] >= _HEADROOM)]
    if not len(cells):
        raise InputError("the scene is too large to leave a candidate viewpoint on the grid")
    return [look_at(cell_position(cell), scene.centre) for cell in rng.permutation(cells)[:CANDIDATES]]


def good_viewpoints(scene: Scene, candidates: list[Pose], areas: np.ndarray) -> list[Pose]:
    """The candidates that show every object best, the very best first. `areas` is (candidates, objects).

    An object scores by its apparent size against its best view's, and by how much of it is in the frame.
    The geometric mean over the objects lets no large view of one make up for missing another.
    """
    sizes = np.sqrt(areas / np.maximum(areas.max(axis=0), 1))
    shown = sizes * np.array([_framed(scene, pose) for pose in candidates])
    scores = np.exp(np.log(np.maximum(shown, _HIDDEN)).mean(axis=1))
    ranking = np.argsort(-scores, kind="stable")[:MAX_GOOD]
    return [candidates[index] for index in ranking if scores[index] >= _NEARLY_AS_GOOD * scores.max()]


def _framed(scene: Scene, pose: Pose) -> np.ndarray:
    """(objects,): the share of each one's projected box that lies inside the picture."""
    corners = project([item.corners for item in scene.objects], pose)[..., :2]
    low, high = corners.min(axis=1), corners.max(axis=1)
    inside = np.clip(high, 0, IMAGE_SIZE) - np.clip(low, 0, IMAGE_SIZE)
    return np.nan_to_num((inside / np.maximum(high - low, 1e-6)).prod(axis=1))
