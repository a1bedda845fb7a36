"""The walls, floors and ceilings of connected spaces. Walls stand on the grid's lines, and so on its cells."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.finishes import Finish
from datasets_etcap.simulator.world import CELL_SIZE, Bounds, Point

Rectangle = tuple[int, int, int, int]  # x0, y0, x1, y1, in cells

CEILING = 2.6  # metres, like the next two
DOOR_HEIGHT = 2.0
WALL_THICKNESS = 0.1
MAX_SIDE = 64  # cells
MAX_RECTANGLES = 16
_TOP_CELL = 5
_SOLID = -1
_WHITE_PAINT = Finish("plaster", (0.9, 0.9, 0.88))


class Space(NamedTuple):
    rectangles: tuple[Rectangle, ...]  # one, or two for an L
    floor: Finish
    walls: Finish


class Doorway(NamedTuple):
    """An opening 0.9 m wide, about the cell (x, y) of a wall that runs `along` an axis."""

    x: int
    y: int
    along: Literal["x", "y"]


class Panel(NamedTuple):
    """A flat rectangle of the shell. It faces `across` x `up`, both of which run along an axis."""

    corner: Point
    across: Point
    up: Point
    finish: Finish

    @property
    def corners(self) -> np.ndarray:
        """(4, 3), counter-clockwise."""
        return self.corner + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) @ np.array([self.across, self.up])


@dataclass(frozen=True)
class Interior:
    """The plan is cut into strips, by turns as wide as a wall and as the rest of a cell; cell i is strip 2i."""

    spaces: tuple[Space, ...]
    doorways: tuple[Doorway, ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= len(self.rectangles) <= MAX_RECTANGLES or not all(s.rectangles for s in self.spaces):
            raise InputError(f"every space needs a rectangle, and there may be {MAX_RECTANGLES} in all")
        for x0, y0, x1, y1 in self.rectangles:
            if not (0 <= x0 < x1 <= MAX_SIDE and 0 <= y0 < y1 <= MAX_SIDE):
                raise InputError(
                    f"a rectangle is [x0, y0, x1, y1], rising, in cells from 0 to {MAX_SIDE}, not {[x0, y0, x1, y1]}"
                )
        if sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in self.rectangles) > (self.tiles != _SOLID).sum():
            raise InputError("the spaces' rectangles overlap")
        for doorway in self.doorways:
            if not self.admits(doorway):
                raise InputError(
                    f"the doorway at ({doorway.x}, {doorway.y}) is not in a wall between two spaces"
                )

    @property
    def rectangles(self) -> list[Rectangle]:
        return [rectangle for space in self.spaces for rectangle in space.rectangles]

    @property
    def bounds(self) -> Bounds:
        return Bounds((0, 0, 0), (self.tiles.shape[0], self.tiles.shape[1], _TOP_CELL))

    @cached_property
    def tiles(self) -> np.ndarray:
        """The space that each square between four cells belongs to, or -1."""
        tiles = np.full(np.max(self.rectangles, axis=0)[2:], _SOLID)
        for number, space in enumerate(self.spaces):
            for x0, y0, x1, y1 in space.rectangles:
                tiles[x0:x1, y0:y1] = number
        return tiles

    @cached_property
    def headroom(self) -> np.ndarray:
        """The height of the air in each strip by each strip: 0 in a wall."""
        heights = np.where(self._owners == _SOLID, 0.0, CEILING)
        for doorway in self.doorways:
            heights[_strips(doorway)] = DOOR_HEIGHT
        return heights

    def space_at(self, position: Sequence[float]) -> int:
        """The number of the space that holds a position, or else -1."""
        x, y = (math.floor(metres / CELL_SIZE) for metres in position[:2])
        return int(self.tiles[x, y]) if 0 <= x < len(self.tiles) and 0 <= y < self.tiles.shape[1] else _SOLID

    def admits(self, doorway: Doorway) -> bool:
        """Whether a wall there has one space all along one side of the opening, and another along the other."""
        tiles, (x, y) = (self.tiles, doorway[:2]) if doorway.along == "x" else (self.tiles.T, doorway[1::-1])
        if not (2 <= x <= len(tiles) - 2 and 1 <= y < tiles.shape[1]):
            return False
        sides = tiles[x - 2 : x + 2, y - 1 : y + 1]
        return bool((sides == sides[0]).all() and sides.min() != _SOLID and sides[0, 0] != sides[0, 1])

    @cached_property
    def panels(self) -> tuple[Panel, ...]:
        panels = [*self._walls(axis=0), *self._walls(axis=1)]
        for space in self.spaces:
            for x0, y0, x1, y1 in np.multiply(space.rectangles, CELL_SIZE).tolist():
                panels.append(Panel((x0, y0, 0.0), (x1 - x0, 0.0, 0.0), (0.0, y1 - y0, 0.0), space.floor))
                panels.append(_overhead(x0, y0, x1, y1, CEILING))
        for xs, ys in map(_strips, self.doorways):
            x0, y0, x1, y1 = map(strip_edge, (xs.start, ys.start, xs.stop, ys.stop))
            panels.append(_overhead(x0, y0, x1, y1, DOOR_HEIGHT))
        return tuple(panels)

    @cached_property
    def _owners(self) -> np.ndarray:
        """A strip is a space's if all the tiles that it touches are."""
        doubled = np.pad(self.tiles, 1, constant_values=_SOLID).repeat(2, 0).repeat(2, 1)[1:-1, 1:-1]
        touched = np.stack([doubled[:-1, :-1], doubled[1:, :-1], doubled[:-1, 1:], doubled[1:, 1:]])
        return np.where((touched == touched[0]).all(axis=0), touched[0], _SOLID)

    def _walls(self, axis: int) -> Iterator[Panel]:
        """Those that face along an axis: one wherever the headroom changes, for as long as it changes alike."""
        heights, owners = (np.moveaxis(each, axis, 0).tolist() for each in (self.headroom, self._owners))
        for line in range(1, len(heights)):
            steps = [
                (before, after, owners[line - (before > after)][place] if before != after else _SOLID)
                for place, (before, after) in enumerate(zip(heights[line - 1], heights[line], strict=True))
            ]
            end = 0
            for (before, after, owner), run in itertools.groupby(steps):
                start, end = end, end + len(list(run))
                if before == after:
                    continue
                first, last = strip_edge(start), strip_edge(end)
                if (after > before) != (axis == 0):
                    first, last = last, first
                x, y = (strip_edge(line), first)[:: 1 - 2 * axis]
                dx, dy = (0.0, last - first)[:: 1 - 2 * axis]
                finish = _WHITE_PAINT if owner == _SOLID else self.spaces[owner].walls
                yield Panel(
                    (x, y, min(before, after)), (dx, dy, 0.0), (0.0, 0.0, abs(after - before)), finish
                )


def strip_edge(strip: int) -> float:
    """Where a strip begins, in metres."""
    return strip // 2 * CELL_SIZE + (strip % 2 - 0.5) * WALL_THICKNESS


def _strips(doorway: Doorway) -> tuple[slice, slice]:
    along_x, along_y = (2, 0) if doorway.along == "x" else (0, 2)
    x, y = 2 * doorway.x, 2 * doorway.y
    return slice(x - along_x, x + along_x + 1), slice(y - along_y, y + along_y + 1)


def _overhead(x0: float, y0: float, x1: float, y1: float, height: float) -> Panel:
    return Panel((x0, y0, height), (0.0, y1 - y0, 0.0), (x1 - x0, 0.0, 0.0), _WHITE_PAINT)
