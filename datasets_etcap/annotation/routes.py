"""Ways between cells in the fewest moves, each as long and as oblique as the rules allow."""

import itertools

import numpy as np

from datasets_etcap.simulator.movement import cells_in_the_way
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.world import CELL_SIZE, MAX_MOVE, Cell

UNREACHABLE = 10_000
_REACH = round(MAX_MOVE / CELL_SIZE)
# Within a circle, so that a move is allowed whichever way the camera faces.
_MOVES = [
    (x, y, z)
    for x, y, z in itertools.product(range(-_REACH, _REACH + 1), range(-_REACH, _REACH + 1), range(-2, 3))
    if x * x + y * y <= _REACH**2 and (x, y, z) != (0, 0, 0)
]


class Routes:
    """Cells are numbered along a grid with a border of blocked ones, so that a move is an addition."""

    def __init__(self, occupancy: Occupancy) -> None:
        free = np.pad(occupancy.free, _REACH)
        self._shape, self._low = free.shape, np.subtract(occupancy.bounds.low, _REACH)
        strides = np.array([free.shape[1] * free.shape[2], free.shape[2], 1])
        self._steps, starts = np.array(_MOVES) @ strides, np.flatnonzero(free)
        self._is_clear = np.zeros((free.size, len(_MOVES)), bool)
        for column, move in enumerate(_MOVES):
            passed = np.array(cells_in_the_way(move)) @ strides
            self._is_clear[starts, column] = free.ravel()[starts + passed[:, None]].all(axis=0)

    def numbers(self, cells: np.ndarray | Cell) -> np.ndarray:
        return np.ravel_multi_index(tuple(np.transpose(cells - self._low)), self._shape)

    def moves_from(self, cell: Cell) -> np.ndarray:
        """By the number of each cell: how many moves away it is."""
        moves = np.full(len(self._is_clear), UNREACHABLE)
        frontier, count = self.numbers(cell).reshape(1), 0
        while len(frontier):
            moves[frontier], count = count, count + 1
            reached = np.zeros(len(moves), bool)
            reached[(frontier[:, None] + self._steps)[self._is_clear[frontier]]] = True
            frontier = np.flatnonzero(reached & (moves == UNREACHABLE))
        return moves

    def way_to(self, goal: Cell, moves: np.ndarray) -> list[Cell]:
        """The cells where the moves end, given `moves_from` the start. Each is as near the next as can be."""
        numbers, lengths = [int(self.numbers(goal))], np.linalg.norm(_MOVES, axis=1)
        while moves[numbers[-1]] > 1:
            before = numbers[-1] + self._steps
            leads_back = self._is_clear[numbers[-1]] & (moves[before] == moves[numbers[-1]] - 1)
            numbers.append(int(before[np.where(leads_back, lengths, np.inf).argmin()]))
        cells = np.transpose(np.unravel_index(numbers[::-1], self._shape)) + self._low
        return [(x, y, z) for x, y, z in cells.tolist()]
