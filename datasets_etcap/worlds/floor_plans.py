"""Drawing a room's empty shell: its spaces, their doorways and finishes, and its lamps."""

import colorsys
import itertools
import math

import numpy as np

from datasets_etcap.simulator.finishes import Finish
from datasets_etcap.simulator.interior import CEILING, Doorway, Interior, Rectangle, Space
from datasets_etcap.simulator.scene import CEILING_LAMP, Light
from datasets_etcap.simulator.world import CELL_SIZE

SPACE_COUNTS = {1: 0.05, 2: 0.13, 3: 0.82}  # and the share of rooms that have each
LONGEST_SIDE = 25  # cells, like the next two
_SHORTEST_SIDES = {1: (18, 10), 2: (20, 16), 3: (23, 21)}  # of the whole plan, one way and the other
_NARROWEST = 7  # of a space, or of an L's arm
_L_SHARE = 0.35
_LAMP_SPACING = 4.2  # metres at most
_WATTS_PER_SQUARE_METRE = 1.45

_Shape = tuple[Rectangle, ...]


def random_interior(rng: np.random.Generator) -> Interior:
    count = int(rng.choice(list(SPACE_COUNTS), p=list(SPACE_COUNTS.values())))
    while True:
        sides = rng.permutation([rng.integers(low, LONGEST_SIDE + 1) for low in _SHORTEST_SIDES[count]])
        shapes = _divide((0, 0, int(sides[0]), int(sides[1])), count, rng)
        if shapes is None or np.min([each for shape in shapes for each in shape], axis=0)[:2].any():
            continue
        closed = Interior(tuple(Space(shape, _floor(rng), _walls(rng)) for shape in shapes))
        if (doorways := _connect(closed, rng)) is not None:
            return Interior(closed.spaces, doorways)


def ceiling_lamps(interior: Interior, rng: np.random.Generator) -> tuple[Light, ...]:
    """Evenly over each rectangle, as bright as the floor under each is large. Each space has its own tone."""
    lamps = []
    for space in interior.spaces:
        warmth, brightness = rng.uniform(-0.04, 0.12), rng.uniform(0.8, 1.15)
        rgb = (round(min(1 + warmth, 1.0), 3), round(1 - abs(warmth) / 2, 3), round(min(1 - warmth, 1.0), 3))
        for x0, y0, x1, y1 in np.multiply(space.rectangles, CELL_SIZE).tolist():
            xs, ys = (
                np.linspace(low, high, 2 * math.ceil((high - low) / _LAMP_SPACING) + 1)[1::2]
                .round(3)
                .tolist()
                for low, high in ((x0, x1), (y0, y1))
            )
            watts = round(brightness * _WATTS_PER_SQUARE_METRE * (x1 - x0) * (y1 - y0) / len(xs) / len(ys), 2)
            lamps += [
                Light(CEILING_LAMP, (x, y, round(CEILING - 0.02, 2)), watts, rgb) for x in xs for y in ys
            ]
    return tuple(lamps)


def _divide(whole: Rectangle, count: int, rng: np.random.Generator) -> list[_Shape] | None:
    """Each cut halves the largest rectangle, or takes a corner from it. A last corner may be left as wall."""
    shapes: list[_Shape] = [(whole,)]
    for cut in range(count):
        plain = [shape for shape in shapes if len(shape) == 1]
        (largest,) = max(plain, key=lambda shape: math.prod(np.subtract(shape[0][2:], shape[0][:2])))
        is_last, takes_corner = cut == count - 1, rng.random() < _L_SHARE * (1 + (count == 1))
        axis = int(rng.random() < 0.5)
        halves = _halve(largest, axis, rng)
        quarters = halves and takes_corner and _halve(halves[1], 1 - axis, rng)
        if halves and quarters:
            shapes.remove((largest,))
            shapes += [(halves[0], quarters[0]), *[(quarters[1],)] * (not is_last)]
        elif is_last:
            break
        elif halves:
            shapes.remove((largest,))
            shapes += [(half,) for half in halves]
        else:
            return None
    return shapes


def _halve(whole: Rectangle, axis: int, rng: np.random.Generator) -> tuple[Rectangle, Rectangle] | None:
    x0, y0, x1, y1 = whole
    low, high = whole[axis] + _NARROWEST, whole[axis + 2] - _NARROWEST
    if low > high:
        return None
    at = int(rng.integers(low, high + 1))
    first, second = (
        ((x0, y0, at, y1), (at, y0, x1, y1)) if axis == 0 else ((x0, y0, x1, at), (x0, at, x1, y1))
    )
    return (first, second) if rng.random() < 0.5 else (second, first)


def _connect(closed: Interior, rng: np.random.Generator) -> tuple[Doorway, ...] | None:
    """One way leads to each space: with more, a blind wanderer finds too much."""
    places: dict[frozenset[int], list[Doorway]] = {}
    for x, y in itertools.product(*(range(1, side) for side in closed.tiles.shape)):
        pair = frozenset((int(closed.tiles[x - 1, y - 1]), int(closed.tiles[x, y])))
        for doorway in (Doorway(x, y, "x"), Doorway(x, y, "y")) if len(pair) == 2 else ():
            if closed.admits(doorway):
                places.setdefault(pair, []).append(doorway)
    region = list(range(len(closed.spaces)))
    doorways = []
    for index in rng.permutation(len(places)):
        (first, second), options = list(places.items())[index]
        if region[first] != region[second]:
            doorways.append(options[rng.integers(len(options))])
            region = [
                min(region[first], region[second]) if r in (region[first], region[second]) else r
                for r in region
            ]
    return tuple(doorways) if len(set(region)) == 1 else None


def _walls(rng: np.random.Generator) -> Finish:
    pattern = rng.choice(["plaster", "stripes", "dots", "bricks", "tiles"], p=[0.45, 0.2, 0.1, 0.15, 0.1])
    return _finish(str(pattern), rng.random(), rng.uniform(0.02, 0.24), rng.uniform(0.68, 0.92), rng)


def _floor(rng: np.random.Generator) -> Finish:
    pattern = str(rng.choice(["boards", "tiles", "checks", "carpet"], p=[0.45, 0.25, 0.08, 0.22]))
    if pattern == "boards":
        return _finish(
            pattern, rng.uniform(0.06, 0.11), rng.uniform(0.15, 0.45), rng.uniform(0.45, 0.82), rng
        )
    return _finish(pattern, rng.random(), rng.uniform(0, 0.25), rng.uniform(0.45, 0.82), rng)


def _finish(pattern: str, hue: float, saturation: float, value: float, rng: np.random.Generator) -> Finish:
    red, green, blue = (round(float(channel), 3) for channel in colorsys.hsv_to_rgb(hue, saturation, value))
    return Finish(pattern, (red, green, blue), int(rng.integers(1_000_000)))
