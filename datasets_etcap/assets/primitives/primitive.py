"""A resolved primitive and its paint, and their rows in a scene file."""

import math
import re
from typing import Any, NamedTuple

from datasets_etcap.assets.asset import MATERIALS
from datasets_etcap.assets.primitives.shapes import SHAPES
from datasets_etcap.assets.primitives.textures import PATTERNS

STEPS_PER_UNIT = 10  # dimensions and places are whole tenths of a sketch unit, so a record is exact
MAX_NUMBERS = 200
MAX_COPIES = 400

# Values of `Primitive.piece`. A positive one names a convex piece that primitives share, and -n, for
# n > 1, cuts a hollow lathe into a floor and n walls.
DETAIL = 0  # left out of collisions
APART = -1  # each copy is a convex piece


class Paint(NamedTuple):
    colour: str  # six hexadecimal digits of sRGB
    material: str
    pattern: str = ""
    seed: int = 0  # chooses among the pattern's designs

    @property
    def plain(self) -> "Paint":
        return Paint(self.colour, self.material)

    @property
    def is_dark(self) -> bool:
        return max(bytes.fromhex(self.colour)) < 70

    def to_row(self) -> list[Any]:
        return list(self if self.pattern else self[:2])

    @classmethod
    def from_row(cls, row: list[Any]) -> "Paint":
        paint = cls(*row)
        if not (
            re.fullmatch("[0-9a-f]{6}", paint.colour)
            and paint.material in MATERIALS
            and paint.pattern in ("", *PATTERNS)
            and _whole_numbers([paint.seed])[0] >= 0
        ):
            raise ValueError(f"unknown paint {row!r:.60}")
        return paint


class Primitive(NamedTuple):
    """One shape: turned, put in its place, then copied in rows, in a ring and in mirrors, in that order."""

    shape: str  # a key of SHAPES
    paint: int  # an index into the object's paints
    part: str  # as a writer would say it, or "" if it is not worth a mention
    piece: int
    dimensions: tuple[int, ...]  # the arguments of the shape's function
    place: tuple[int, ...]
    turn: tuple[int, ...] = ()  # degrees about x, y and z; z is applied first and x last
    rows: tuple[int, ...] = ()  # (count, step x, step y, step z), any number of times; centred on `place`
    ring: tuple[int, ...] = ()  # (count, axis): copies around an axis through the origin
    mirror: tuple[int, ...] = ()  # the axes along which it is mirrored

    @property
    def copies(self) -> int:
        return math.prod(self.rows[::4]) * math.prod(self.ring[:1]) * 2 ** len(self.mirror)

    def to_row(self) -> list[Any]:
        options = {name: list(value) for name, value in zip(self._fields[6:], self[6:], strict=True) if value}
        return [*self[:4], list(self.dimensions), list(self.place), *([options] if options else [])]

    @classmethod
    def from_row(cls, row: list[Any], paint_count: int) -> "Primitive":
        shape, paint, part, piece, dimensions, place, *rest = row
        (options,) = rest or [{}]
        paint, piece = _whole_numbers([paint, piece])
        lists = {name: _whole_numbers(value) for name, value in dict(options).items()}
        primitive = cls(shape, paint, part, piece, _whole_numbers(dimensions), _whole_numbers(place), **lists)
        if shape not in SHAPES:
            raise ValueError(f"unknown shape {shape!r:.40}")
        if not (
            isinstance(part, str)
            and 0 <= paint < paint_count
            and (piece >= APART or (shape == "lathe" and piece >= -24))
            and len(primitive.place) == 3
            and len(primitive.turn) in (0, 3)
            and len(primitive.rows) % 4 == 0
            and len(primitive.ring) in (0, 2)
            and set(primitive.mirror + primitive.ring[1:]) <= {0, 1, 2}
            and min(primitive.rows[::4] + primitive.ring[:1], default=1) > 0
        ):
            raise ValueError(f"malformed {shape} {row!r:.60}")
        if primitive.copies > MAX_COPIES:
            raise ValueError(f"a {shape} has more than {MAX_COPIES} copies")
        return primitive


def _whole_numbers(values: list[Any]) -> tuple[int, ...]:
    if len(values) > MAX_NUMBERS or not all(type(value) is int and abs(value) < 10**6 for value in values):
        raise ValueError(f"expected at most {MAX_NUMBERS} whole numbers below a million, not {values!r:.60}")
    return tuple(values)
