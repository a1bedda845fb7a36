"""A settled scene: its objects, where they lie, and the lights."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from datasets_etcap.assets.asset import Asset
from datasets_etcap.simulator.world import Point

AMBIENT = 0.05


class Light(NamedTuple):
    """A light aimed at the origin. "sun" is directional; the others are Kubric's area lights."""

    name: str
    position: Point
    intensity: float  # in Kubric's units
    rgb: tuple[float, float, float]


STUDIO_LIGHTS = (
    Light("sun", (11.66, -6.63, 25.82), 0.45, (1.0, 1.0, 1.0)),
    Light("back", (-1.17, 2.65, 5.82), 50.0, (1.0, 1.0, 1.0)),
    Light("key", (6.45, -2.91, 4.26), 100.0, (1.0, 0.929, 0.816)),
    Light("fill", (-4.67, -4.01, 3.01), 30.0, (0.761, 0.816, 1.0)),
)


@dataclass(frozen=True, eq=False)
class SceneObject:
    asset: Asset
    position: Point = (0.0, 0.0, 0.0)
    quaternion: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)  # w, x, y, z

    @property
    def category(self) -> str:
        return self.asset.category

    @cached_property
    def rotation(self) -> np.ndarray:
        """(3, 3): from the object's frame to the world's."""
        w, x, y, z = np.asarray(self.quaternion) / np.linalg.norm(self.quaternion)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return np.eye(3) + 2 * w * cross + 2 * cross @ cross

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.position

    @cached_property
    def corners(self) -> np.ndarray:
        """(8, 3): the corners of its oriented bounding box, in the world."""
        return self.to_world(np.array(list(itertools.product(*self.asset.bounds().T))))


@dataclass(frozen=True, eq=False)
class Scene:
    """The base object comes first. In a segmentation, object `i` is `i + 1` and 0 is everything else."""

    objects: tuple[SceneObject, ...]
    lights: tuple[Light, ...] = STUDIO_LIGHTS
    floor_height: float = 0.0

    @cached_property
    def extents(self) -> np.ndarray:
        """(3,): the largest absolute x, y and z that any object's box reaches."""
        return np.abs(np.concatenate([item.corners for item in self.objects])).max(axis=0)
