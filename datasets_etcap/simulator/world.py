"""The grid, and the poses and actions of an agent on it. Z is up; metres and degrees throughout."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Cell = tuple[int, int, int]
Point = tuple[float, float, float]

CELL_SIZE = 0.4
LOWEST_HEIGHT = 0.1
MAX_MOVE = 1.6
MAX_VIEWS = 13  # the paper's budget, and a task's default
ORIGIN: Point = (0.0, 0.0, 0.0)


class Bounds(NamedTuple):
    """The first and the last cell that an agent may be in, along each axis. The defaults are the paper's."""

    low: Cell = (-10, -10, 0)
    high: Cell = (10, 10, 10)

    @property
    def shape(self) -> Cell:
        x, y, z = (high - low + 1 for low, high in zip(*self, strict=True))
        return (x, y, z)


PAPER_BOUNDS = Bounds()


class Pose(NamedTuple):
    x: float
    y: float
    z: float
    heading: float  # counter-clockwise from +x, in [0, 360)
    elevation: float  # above the horizon, in [-90, 90]

    @property
    def position(self) -> Point:
        return (self.x, self.y, self.z)


class Action(NamedTuple):
    """A move, horizontal and relative to the heading before the turn, and then the turn."""

    forward: float
    left: float
    up: float
    turn_left: float
    look_up: float

    @property
    def is_stop(self) -> bool:
        return not any(self)


STOP = Action(0.0, 0.0, 0.0, 0.0, 0.0)


def cell_position(cell: Sequence[int]) -> Point:
    x, y, z = (CELL_SIZE * int(index) for index in cell)
    return (round(x, 6), round(y, 6), round(z + LOWEST_HEIGHT, 6))


def nearest_cell(position: Sequence[float], bounds: Bounds = PAPER_BOUNDS) -> Cell:
    """The cell of the grid nearest to a position, which may lie outside it."""
    offsets = (position[0], position[1], position[2] - LOWEST_HEIGHT)
    x, y, z = (
        min(max(round(offset / CELL_SIZE), low), high)
        for offset, low, high in zip(offsets, *bounds, strict=True)
    )
    return (x, y, z)


def wrap_heading(degrees: float) -> float:
    # A tiny negative angle modulo 360 rounds to 360 itself, hence the second modulo.
    return degrees % 360.0 % 360.0


def look_at(position: Sequence[float], target: Sequence[float] = (0, 0, 0), heading: float = 0.0) -> Pose:
    """The pose at `position` that faces `target`. Straight above or below it, `heading` is kept."""
    x, y, z = (float(value) for value in position)
    dx, dy, dz = target[0] - x, target[1] - y, target[2] - z
    level_distance = math.hypot(dx, dy)
    if level_distance > 1e-9:
        heading = math.degrees(math.atan2(dy, dx))
    return Pose(x, y, z, wrap_heading(heading), math.degrees(math.atan2(dz, level_distance)))


def action_between(start: Pose, end: Pose) -> Action:
    """The exact action that leads from one pose to another under the physical rules, however long it is."""
    dx, dy = end.x - start.x, end.y - start.y
    cos, sin = math.cos(math.radians(start.heading)), math.sin(math.radians(start.heading))
    turn = (end.heading - start.heading + 180.0) % 360.0 - 180.0
    return Action(
        dx * cos + dy * sin, dy * cos - dx * sin, end.z - start.z, turn, end.elevation - start.elevation
    )


def odometry(start: Pose, pose: Pose) -> Pose:
    """The pose as an agent that set out from `start` reckons it: x is the way that it faced then.

    Elevation stays measured from the level, which gravity tells.
    """
    ahead, left, up = (round(metres, 6) + 0.0 for metres in action_between(start, pose)[:3])
    return Pose(ahead, left, up, wrap_heading(round(pose.heading - start.heading, 6)), pose.elevation)
