"""Oracle trajectories: shortest paths over the free cells, flown in long straight steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.movement import move
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.starts import random_start
from datasets_etcap.simulator.world import (
    CELL_SIZE,
    MAX_MOVE,
    MAX_VIEWS,
    STOP,
    Action,
    Cell,
    Pose,
    action_between,
    cell_position,
    look_at,
    nearest_cell,
)

CELLS_PER_STEP = round(MAX_MOVE / CELL_SIZE)
_DIRECTIONS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
_UNREACHABLE = -1
_MAX_START_DRAWS = 200


class Trajectory(NamedTuple):
    poses: list[Pose]
    actions: list[Action]  # one for each pose; the last is stop
    goal_captions: Sequence[str] = ()  # the paragraphs written for its last viewpoint
    trajectory_id: str = ""  # given when it enters a dataset


class Planner:
    """Shortest 6-connected paths to one goal cell, from anywhere. They never cross the scene's focus."""

    def __init__(self, occupancy: Occupancy, goal: Cell) -> None:
        self.occupancy = occupancy
        self.goal = goal
        # A border of blocked cells spares every check of the grid's limits.
        passable = np.pad(occupancy.free, 1)
        if occupancy.has_focus:
            passable[self._index(nearest_cell(occupancy.centre, occupancy.bounds))] = False
        self._distances = _distances_from(self._index(goal), passable)

    def distance(self, cell: Cell) -> int | None:
        """The length in cells of a shortest path from `cell`, or None if there is none."""
        cells = int(self._distances[self._index(cell)])
        return None if cells == _UNREACHABLE else cells

    def waypoints(self, start: Cell) -> list[Cell]:
        """The cells where the steps end, after `start` itself. The longest straight run is always next."""
        if self.distance(start) is None:
            raise InputError(f"no path leads from cell {start} to cell {self.goal}")
        cells = [start]
        while cells[-1] != self.goal:
            run = max((self._run(cells[-1], direction) for direction in _DIRECTIONS), key=len)
            cells += [*run[CELLS_PER_STEP - 1 : -1 : CELLS_PER_STEP], run[-1]]
        return cells

    def trajectory(self, start: Pose) -> Trajectory:
        """The flight from `start`, looking at the scene's centre after each step."""
        poses, actions = [start], []
        for cell in self.waypoints(nearest_cell(start.position, self.occupancy.bounds))[1:]:
            action = action_between(
                poses[-1], look_at(cell_position(cell), self.occupancy.centre, heading=poses[-1].heading)
            )
            actions.append(action)
            # Storing what `move` gives, and not the pose aimed for, makes a replay equal to the last bit.
            poses.append(move(poses[-1], action, "physical", self.occupancy))
        return Trajectory(poses, [*actions, STOP])

    def random_trajectories(
        self, count: int, rng: np.random.Generator, max_views: int = MAX_VIEWS
    ) -> list[Trajectory]:
        """Flights from `count` different random starts. Each has a move, and fits in an episode."""
        found: dict[Cell, Trajectory] = {}
        for _ in range(_MAX_START_DRAWS):
            start = random_start(rng, self.occupancy)
            cell = nearest_cell(start.position, self.occupancy.bounds)
            if self.distance(cell) and len((trajectory := self.trajectory(start)).poses) <= max_views:
                found[cell] = trajectory
            if len(found) == count:
                return list(found.values())
        raise InputError(f"the scene's objects wall in the viewpoint at cell {self.goal}")

    def _run(self, cell: Cell, direction: Cell) -> list[Cell]:
        """The cells in a straight line from `cell` for as long as each is nearer the goal."""
        run = []
        for remaining in reversed(range(self._distances[self._index(cell)])):
            cell = (cell[0] + direction[0], cell[1] + direction[1], cell[2] + direction[2])
            if self._distances[self._index(cell)] != remaining:
                break
            run.append(cell)
        return run

    def _index(self, cell: Cell) -> Cell:
        low = self.occupancy.bounds.low
        return (cell[0] - low[0] + 1, cell[1] - low[1] + 1, cell[2] - low[2] + 1)


def _distances_from(goal: Cell, passable: np.ndarray) -> np.ndarray:
    """Breadth-first search, a whole frontier at a time, over the flattened grid."""
    distances = np.full(passable.size, _UNREACHABLE, dtype=np.int32)
    unvisited = passable.flatten()
    offsets = np.array(_DIRECTIONS) @ (passable.shape[1] * passable.shape[2], passable.shape[2], 1)
    reached = np.array([np.ravel_multi_index(goal, passable.shape)])
    distance = 0
    while (frontier := np.unique(reached[unvisited[reached]])).size:
        distances[frontier] = distance
        unvisited[frontier] = False
        reached = (frontier[:, None] + offsets).ravel()
        distance += 1
    return distances.reshape(passable.shape)
