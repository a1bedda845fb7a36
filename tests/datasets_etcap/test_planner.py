import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from datasets_etcap.annotation import Planner
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import Bounds

SHAPE, ORIGIN = (21, 21, 11), np.array([10, 10, 0])


def open_space(free=None):
    free = np.ones(SHAPE, dtype=bool) if free is None else free
    return SimpleNamespace(free=free, bounds=Bounds(), centre=(0, 0, 0), has_focus=True)


def scipy_distances(free, goal):
    free = free.copy()
    free[tuple(ORIGIN)] = False
    ids = np.where(free, np.arange(free.size).reshape(SHAPE), -1)
    sides = [np.moveaxis(ids, axis, 0) for axis in range(3)]
    edges = np.concatenate([np.stack([side[:-1].ravel(), side[1:].ravel()]) for side in sides], axis=1)
    edges = edges[:, (edges >= 0).all(axis=0)]
    graph = coo_array((np.ones(edges.shape[1]), edges), shape=(free.size, free.size)).tocsr()
    return shortest_path(graph, directed=False, indices=ids[tuple(ORIGIN + goal)]).reshape(SHAPE)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32 - 1), blocked=st.floats(0, 0.6))
def test_paths_through_random_obstacles_are_as_short_as_scipys(seed, blocked):
    rng = np.random.default_rng(seed)
    free = rng.random(SHAPE) >= blocked
    free[tuple(ORIGIN)] = False
    goal, *starts = (tuple(map(int, cell)) for cell in rng.choice(np.argwhere(free) - ORIGIN, 8))
    planner, expected = Planner(open_space(free), goal), scipy_distances(free, goal)
    for start in starts:
        shortest = expected[tuple(ORIGIN + start)]
        if np.isinf(shortest):
            assert planner.distance(start) is None
            continue
        cells = np.array(planner.waypoints(start))
        steps = np.abs(np.diff(cells, axis=0))
        assert (tuple(cells[0]), tuple(cells[-1]), steps.sum()) == (start, goal, shortest)
        assert ((steps > 0).sum(axis=1) == 1).all() and (steps <= 4).all()
        for a, b in itertools.pairwise(cells + ORIGIN):
            assert free[tuple(map(slice, np.minimum(a, b), np.maximum(a, b) + 1))].all()


def test_straight_runs_merge_into_steps_of_four_cells_longest_run_first():
    cells = Planner(open_space(), (3, 4, 5)).waypoints((-6, 2, 1))
    assert cells == [(-6, 2, 1), (-2, 2, 1), (2, 2, 1), (3, 2, 1), (3, 2, 5), (3, 4, 5)]


def test_a_path_goes_round_the_origin_even_when_it_is_free():
    assert Planner(open_space(), (1, 0, 0)).distance((-1, 0, 0)) == 4


def test_a_walled_in_start_is_refused():
    room = open_space()
    room.free[:, :, 5] = False
    with pytest.raises(InputError, match="no path leads from cell"):
        Planner(room, (3, 3, 8)).waypoints((3, 3, 2))
