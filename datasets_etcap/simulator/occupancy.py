"""Which cells of the grid an agent may be in."""

from collections.abc import Sequence

import numpy as np

from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import CELL_SIZE, MAX_CELL, MIN_CELL, cell_position

_SHAPE = tuple(high - low + 1 for low, high in zip(MIN_CELL, MAX_CELL, strict=True))
_POSITIONS = np.moveaxis(np.indices(_SHAPE), 0, -1) * CELL_SIZE + cell_position(MIN_CELL)
# Sizes such as 0.8 m put faces exactly on cells, and float32 bounds must not decide those by chance.
_TOLERANCE = 1e-6


class Occupancy:
    """A cell is occupied if its position lies in an object's oriented bounding box, or under the floor."""

    def __init__(self, scene: Scene) -> None:
        self.free: np.ndarray = _POSITIONS[..., 2] > scene.floor_height  # indexed by cell - MIN_CELL
        for item in scene.objects:
            low, high = np.asarray(item.asset.bounds(), dtype=float)
            local = (_POSITIONS - item.position) @ item.rotation
            self.free &= ((local < low - _TOLERANCE) | (local > high + _TOLERANCE)).any(axis=-1)

    def is_free(self, cell: Sequence[int]) -> bool:
        """False outside the grid as well."""
        index = tuple(int(value) - low for value, low in zip(cell, MIN_CELL, strict=True))
        return all(0 <= i < size for i, size in zip(index, _SHAPE, strict=True)) and bool(self.free[index])

    def free_cells(self) -> np.ndarray:
        """(N, 3) integers."""
        return np.argwhere(self.free) + MIN_CELL
