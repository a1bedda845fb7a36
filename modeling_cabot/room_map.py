"""What an agent believes of the floor plan, from above: walls, furniture, and where it has looked."""

import math

import numpy as np

from .configuration_rooms import CabotRoomsConfig
from .room_perception import CEILING, FLOOR, THING, WALL

STEP = 0.2  # metres a cell
SIDE = 211  # cells, with the start in the middle: a plan's diagonal, and a look beyond it, either way
_SECTORS = 4  # a second look at a place adds little unless it is from another side
_LOOKING_AGAIN = 0.35
_BEARINGS = 120
_FARTHEST = 6.0  # metres; depth is too rough beyond
_LINTEL = 1.9  # over a doorway there is wall, so nothing higher tells of the way
_REACH = round(_FARTHEST / STEP)
_TICKS = STEP * np.arange(-_REACH, _REACH + 1)
_AROUND = _TICKS[:, None] + 1j * _TICKS
_TRODDEN = 30.0  # the weight of having been somewhere, or bumped into it; a near view's is about 10


def cells_of(places: np.ndarray | complex) -> tuple[np.ndarray, np.ndarray]:
    """The indices of places given as x + iy."""
    x, y = (
        np.rint(np.divide(part, STEP)).astype(int) + SIDE // 2 for part in (np.real(places), np.imag(places))
    )
    return x.clip(_REACH, SIDE - 1 - _REACH), y.clip(_REACH, SIDE - 1 - _REACH)


def widened(grid: np.ndarray) -> np.ndarray:
    """The greatest of each cell and its eight neighbours."""
    for _ in range(2):
        padded = np.pad(grid, ((1, 1), (0, 0)))
        grid = np.maximum(np.maximum(padded[:-2], padded[2:]), grid).T
    return grid


class RoomMap:
    def __init__(self, config: CabotRoomsConfig) -> None:
        self.config = config
        self.open, self.walled, self.furnished, self.tops, self.bumped = np.zeros((5, SIDE, SIDE), np.float32)
        self.looks = np.zeros((_SECTORS, SIDE, SIDE), np.float32)  # the best from each side, 0 to 1
        self.unlooked = np.ones((SIDE, SIDE), np.float32)  # the share of a place that they may have missed

    @property
    def is_known(self) -> np.ndarray:
        return self.open + self.walled > 0.05

    @property
    def is_wall(self) -> np.ndarray:
        return self.walled > self.open + 0.02

    def closeness(self, distances: np.ndarray) -> np.ndarray:
        """How good a look is from so far away."""
        return np.exp(-((distances / self.config.close_sight) ** 2))

    def add_view(
        self, camera: np.ndarray, points: np.ndarray, spreads: np.ndarray, kinds: np.ndarray
    ) -> None:
        """`points` (P, 3) are what its pixels show, z from the floor. `spreads` are the errors of their log depth."""
        here = complex(*camera[:2])
        offsets = points[:, 0] + 1j * points[:, 1] - here
        distances, bearings = np.abs(offsets) + 1e-3, _bearing(offsets)
        tells = (kinds != CEILING) & (points[:, 2] < _LINTEL)

        # Walls run from floor to ceiling, so each bearing has one distance to which the way is open.
        weights = tells * (kinds == WALL) / spreads**2
        total = np.bincount(bearings, weights, _BEARINGS) + 1e-9
        walls = np.exp(np.bincount(bearings, weights * np.log(distances), _BEARINGS) / total)
        errors = 0.05 + walls * np.bincount(bearings, weights * spreads, _BEARINGS) / total
        has_wall = np.bincount(bearings, weights > 0, _BEARINGS) >= 2
        reaches, floors = np.zeros((2, _BEARINGS))
        np.maximum.at(reaches, bearings[tells], (distances * (1 - 2 * spreads))[tells])
        # Where floor shows, its distance is certain, and no wall is nearer.
        np.maximum.at(floors, bearings[kinds == FLOOR], distances[kinds == FLOOR])
        walls = np.maximum(walls, floors + STEP / 2)
        reaches = np.maximum(
            np.where(has_wall, walls - np.maximum(errors, STEP / 2), reaches), floors - STEP / 2
        )

        x, y = cells_of(here)
        window = np.s_[x - _REACH : x + _REACH + 1, y - _REACH : y + _REACH + 1]
        around = _AROUND + STEP * complex(x - SIDE // 2, y - SIDE // 2) - here
        ranges, sides = np.abs(around), _bearing(around)
        trust = (ranges < _FARTHEST) / (0.1 + 0.15 * ranges**2)
        is_open = ranges < reaches[sides]
        is_wall = has_wall[sides] & (np.abs(ranges - walls[sides] - STEP / 4) < 0.8 * STEP)
        is_open &= ~is_wall
        self.open[window] += trust * is_open
        self.walled[window] += trust * is_wall
        sectors = sides * _SECTORS // _BEARINGS == np.arange(_SECTORS)[:, None, None]
        # What stands against a wall may seem to be a little beyond it.
        look = (
            0.9
            * self.closeness(ranges)
            * (ranges < np.where(has_wall, walls + 2 * STEP, reaches * 1.2)[sides])
        )
        before = self.looks[:, *window]
        after = np.maximum(before, look * sectors)
        self.unlooked[window] *= ((1 - after) / (1 - before)).prod(axis=0) * (1 - _LOOKING_AGAIN * look)
        self.looks[:, *window] = after

        things = (kinds == THING) & (distances < _FARTHEST) & (spreads < 0.15)
        np.add.at(self.furnished, cells_of(here + offsets[things]), 1 / (1 + distances[things]))
        sure = things & (spreads * distances < 0.15)
        np.maximum.at(self.tops, cells_of(here + offsets[sure]), points[sure, 2])

    def add_move(self, start: complex, end: complex, asked: complex) -> None:
        """A move that ended well short of what was asked ran into something."""
        way = cells_of(np.linspace(start, end, 12))
        self.open[way] += _TRODDEN
        self.bumped[way] *= 0.5
        if abs(asked) and abs(start + asked - end) > 0.3:
            course = asked / abs(asked)
            self.bumped[cells_of(end + course * (0.4 + STEP * np.array([0, 1j, -1j, 1])))] += 1


def _bearing(offsets: np.ndarray) -> np.ndarray:
    return np.floor(np.angle(offsets) / (2 * math.pi) * _BEARINGS).astype(int) % _BEARINGS
