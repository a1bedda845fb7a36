"""The ET-Cap simulator: a grid, an agent's moves on it, scenes, and pictures of them."""

import importlib
from typing import TYPE_CHECKING, Any

from datasets_etcap.simulator.labels import label_to_action, published_labels
from datasets_etcap.simulator.movement import Rules, as_action, move
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.scene import Light, Scene, SceneObject
from datasets_etcap.simulator.starts import Start, evaluation_start, random_start
from datasets_etcap.simulator.world import (
    MAX_VIEWS,
    STOP,
    Action,
    Pose,
    action_between,
    cell_position,
    look_at,
    nearest_cell,
)

if TYPE_CHECKING:
    from datasets_etcap.simulator.camera import FIELD_OF_VIEW, IMAGE_SIZE, camera_axes, project
    from datasets_etcap.simulator.compose import arrange, draw_assets, random_scene
    from datasets_etcap.simulator.rendering import Views, open_renderer, visible_areas, visible_boxes
    from datasets_etcap.simulator.scene_file import load_scene, save_scene, scene_from_json, scene_to_json

# These bring in MuJoCo, numba or the asset library, so they are imported on first use.
_LAZY_MODULES = {
    "camera": ("FIELD_OF_VIEW", "IMAGE_SIZE", "camera_axes", "project"),
    "compose": ("arrange", "draw_assets", "random_scene"),
    "rendering": ("Views", "open_renderer", "visible_areas", "visible_boxes"),
    "scene_file": ("load_scene", "save_scene", "scene_from_json", "scene_to_json"),
}

__all__ = [
    "FIELD_OF_VIEW",
    "IMAGE_SIZE",
    "MAX_VIEWS",
    "STOP",
    "Action",
    "Light",
    "Occupancy",
    "Pose",
    "Rules",
    "Scene",
    "SceneObject",
    "Start",
    "Views",
    "action_between",
    "arrange",
    "as_action",
    "camera_axes",
    "cell_position",
    "draw_assets",
    "evaluation_start",
    "label_to_action",
    "load_scene",
    "look_at",
    "move",
    "nearest_cell",
    "open_renderer",
    "project",
    "published_labels",
    "random_scene",
    "random_start",
    "save_scene",
    "scene_from_json",
    "scene_to_json",
    "visible_areas",
    "visible_boxes",
]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY_MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
