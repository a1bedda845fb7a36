"""Which cells of the grid an agent may be in."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import CELL_SIZE, Bounds, cell_position

# Sizes such as 0.8 m put faces exactly on cells, and float32 bounds must not decide those by chance.
_TOLERANCE = 1e-6


@lru_cache(maxsize=4)
def _positions(bounds: Bounds) -> np.ndarray:
    return np.moveaxis(np.indices(bounds.shape), 0, -1) * CELL_SIZE + cell_position(bounds.low)


class Occupancy:
    """A cell is occupied if its position lies in an object's oriented bounding box, or under the floor."""

    def __init__(self, scene: Scene) -> None:
        self.bounds, self.centre, self.has_focus = scene.bounds, scene.centre, scene.focus is not None
        positions = _positions(scene.bounds)
        self.free: np.ndarray = positions[..., 2] > scene.floor_height  # indexed by cell - bounds.low
        for item in scene.objects:
            low, high = np.asarray(item.asset.bounds(), dtype=float)
            local = (positions - item.position) @ item.rotation
            self.free &= ((local < low - _TOLERANCE) | (local > high + _TOLERANCE)).any(axis=-1)

    def is_free(self, cell: Sequence[int]) -> bool:
        """False outside the grid as well."""
        index = tuple(int(value) - low for value, low in zip(cell, self.bounds.low, strict=True))
        return all(0 <= i < size for i, size in zip(index, self.free.shape, strict=True)) and bool(
            self.free[index]
        )

    def free_cells(self) -> np.ndarray:
        """(N, 3) integers."""
        return np.argwhere(self.free) + self.bounds.low
