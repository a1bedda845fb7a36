"""Finding each group its place in a plan: mostly against a wall, with room in front and doorways clear."""

import math
from collections.abc import Sequence

import numpy as np

from datasets_etcap.simulator.interior import CEILING, WALL_THICKNESS, Interior
from datasets_etcap.simulator.scene import SceneObject
from datasets_etcap.simulator.world import CELL_SIZE
from datasets_etcap.worlds.groups import Group, footprint

_FREE_STANDING = {"table": 0.3, "bench": 0.2, "sofa": 0.2, "piano": 0.2, "bathtub": 0.1}
_PLACES_TRIED = 60
_OFF_THE_WALL = 0.02  # metres, like the rest
_IN_FRONT = 0.7
_AT_THE_SIDES = 0.1
_DOORWAY_REACH = (0.75, 1.0)  # along the wall, and out from it


def furnish(
    interior: Interior, groups: Sequence[Group], rng: np.random.Generator
) -> list[SceneObject] | None:
    """The furniture and then the rest, in the plan's frame; None if a group finds no place."""
    taken = [
        np.multiply(doorway[:2], CELL_SIZE)
        + np.outer((-1, 1), _DOORWAY_REACH[:: 1 if doorway.along == "x" else -1])
        for doorway in interior.doorways
    ]
    areas = np.bincount(interior.tiles[interior.tiles >= 0])
    # Every space gets a piece, and the others go by area.
    spaces = [*range(len(areas)), *rng.choice(len(areas), len(groups), p=areas / areas.sum())]
    placed = []
    for group, space in zip(groups, rng.permutation(spaces[: len(groups)]), strict=True):
        found = _find_place(interior, int(space), group, taken, rng)
        if found is None:
            return None
        quarters, shift, claimed = found
        taken.append(claimed)
        placed.append([_moved(item, quarters, shift) for item in group])
    return [group[0] for group in placed] + [item for group in placed for item in group[1:]]


def _find_place(
    interior: Interior, space: int, group: Group, taken: list[np.ndarray], rng: np.random.Generator
) -> tuple[int, np.ndarray, np.ndarray] | None:
    """The quarter turns, the shift, and the floor that the group then claims."""
    rectangles = np.multiply(interior.spaces[space].rectangles, CELL_SIZE).reshape(-1, 2, 2)
    is_free_standing = rng.random() < _FREE_STANDING.get(group[0].category, 0.0)
    own = footprint(group)
    around = np.array([[-_AT_THE_SIDES, -_IN_FRONT], [_AT_THE_SIDES, 0.0]])
    if is_free_standing:
        around = np.array([[-_IN_FRONT], [_IN_FRONT]])
    for _ in range(_PLACES_TRIED):
        quarters = int(rng.integers(4))
        turn = _turn(quarters)
        claim = np.sort((own + around) @ turn.T, axis=0)
        inset = WALL_THICKNESS / 2 + _OFF_THE_WALL
        low, high = rectangles[rng.integers(len(rectangles))] + np.array([[inset], [-inset]]) - claim
        if (low > high).any():
            continue
        shift, back = rng.uniform(low, high), turn[:, 1]
        if not is_free_standing:
            shift = np.where(back > 0, high, np.where(back < 0, low, shift))
            backs = (
                np.array([(own[0, 0], own[1, 1] + inset), (own[1, 0], own[1, 1] + inset)]) @ turn.T + shift
            )
            # An L's rectangles are open to each other along one side.
            if any(
                interior.headroom[tuple(2 * np.rint(end / CELL_SIZE).astype(int))] == CEILING for end in backs
            ):
                continue
        claim += shift
        if not any((claim[0] < other[1]).all() and (claim[1] > other[0]).all() for other in taken):
            return quarters, shift, claim
    return None


def _turn(quarters: int) -> np.ndarray:
    return np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), quarters)


def _moved(item: SceneObject, quarters: int, shift: np.ndarray) -> SceneObject:
    x, y = (_turn(quarters) @ item.position[:2] + shift).round(6).tolist()
    cos, sin = math.cos(quarters * math.pi / 4), math.sin(quarters * math.pi / 4)
    w, i, j, k = item.quaternion
    w, i, j, k = (
        round(part, 6) + 0.0
        for part in (cos * w - sin * k, cos * i - sin * j, cos * j + sin * i, cos * k + sin * w)
    )
    return SceneObject(item.asset, (x, y, item.position[2]), (w, i, j, k))
