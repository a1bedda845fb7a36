"""The small language in which families of objects are written.

A family draws on a `Sketch` in units of its own choosing, about a hundred to the object, with z up and
the front towards -y. The result is scaled to its category's size afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any, TypeVar

from datasets_etcap.assets.builtin.palette import PAINTED, TIMBER, shade
from datasets_etcap.assets.primitives.primitive import APART, DETAIL, STEPS_PER_UNIT, Paint, Primitive
from datasets_etcap.assets.primitives.tessellation import rotation

Vector = Sequence[float]
Option = TypeVar("Option")
Family = Callable[["Sketch"], None]

ORIGIN = (0, 0, 0)
FACING_FRONT = (90, 0, 0)  # turns a shape's z axis towards -y, and its y axis upwards
FACING_RIGHT = (0, 90, 0)  # turns its z axis towards +x

BLACK = Paint("18181a", "plastic")
WHITE = Paint("f6f6f3", "plastic")
GREY = Paint("74767a", "plastic")
STEEL = Paint("a0a3a8", "metal")
BRASS = Paint("d9b53c", "metal")
RUBBER = Paint("1c1c1d", "rubber")
DARK_GLASS = Paint("151b22", "glass")
BLUE_GLASS = Paint("6fb0dc", "glass")
PAPER = Paint("fafaf7", "paper")
RED = Paint("d42222", "plastic")
GREEN = Paint("36b24d", "plastic")
LAMP = Paint("f8dc4a", "glass")
LCD = Paint("86c79a", "glass")


def _steps(values: Vector) -> tuple[int, ...]:
    return tuple(round(value * STEPS_PER_UNIT) for value in values)


def _flat(points: Sequence[Vector]) -> list[float]:
    return [value for point in points for value in point]


class Sketch:
    """Collects primitives. Every shape takes a paint, its dimensions, and then the options of `_add`."""

    def __init__(self, seed: str) -> None:
        self._rng = Random(seed)  # only `random()` is called, whose stream Python promises to keep
        self.paints: list[Paint] = []
        self.primitives: list[Primitive] = []
        self.shape: str | None = None  # an adjective that is true of the whole object
        self._piece = self._last_piece = 1
        self._hinge: tuple[Vector, int] = (ORIGIN, 0)

    def between(self, low: float, high: float) -> int:
        """A whole number in the range, both ends included."""
        return round(low) + int(self._rng.random() * (round(high) - round(low) + 1))

    def about(self, value: float, spread: float = 0.12) -> float:
        """`value`, give or take this fraction of it."""
        return value * (1 + spread * (2 * self._rng.random() - 1))

    def pick(self, *options: Option) -> Option:
        return options[self.between(0, len(options) - 1)]

    def chance(self, probability: float) -> bool:
        return self._rng.random() < probability

    def paint(self, palette: str, material: str = "plastic", pattern: str = "") -> Paint:
        colour = shade(self.pick(*palette.split()), self._rng)
        return Paint(colour, material, pattern, self.between(0, 99) if pattern else 0)

    def wood(self, painted: float = 0.0) -> Paint:
        """Bare timber or, with this probability, painted wood."""
        return self.paint(PAINTED, "wood") if self.chance(painted) else self.paint(TIMBER, "wood", "grain")

    def cloth(self, palette: str, patterned: float = 0.0) -> Paint:
        return self.paint(palette, "fabric", "checks" if self.chance(patterned) else "")

    def piece(self) -> None:
        """The shapes that follow collide as one new convex piece. A sketch begins in such a piece."""
        self._piece = self._last_piece = self._last_piece + 1

    def apart(self) -> None:
        """Each of the shapes that follow, and each copy, collides by itself."""
        self._piece = APART

    def details(self) -> None:
        """The shapes that follow are too slight to collide."""
        self._piece = DETAIL

    @contextmanager
    def tilted(self, hinge: Vector, degrees: int) -> Iterator[None]:
        """Draw relative to `hinge`, turned about x: a positive angle tips what is upright towards the front."""
        self._hinge = (hinge, degrees)
        yield
        self._hinge = (ORIGIN, 0)

    def _add(
        self,
        shape: str,
        paint: Paint,
        dimensions: Vector,
        at: Vector,
        part: str,
        *,
        turn: Vector = ORIGIN,
        rows: Sequence[Vector] = (),
        ring: tuple[int, str] | None = None,
        mirror: str = "",
        walls: int = 0,
    ) -> None:
        """`rows` holds (count, step x, step y, step z). `walls` keeps a lathe hollow in collisions."""
        if paint not in self.paints:
            self.paints.append(paint)
        hinge, tilt = self._hinge
        leaning = rotation(0, tilt)
        angles = (round(turn[0]) + tilt, round(turn[1]), round(turn[2]))
        self.primitives.append(
            Primitive(
                shape,
                self.paints.index(paint),
                part,
                -walls or self._piece,
                _steps(dimensions),
                _steps(leaning @ at + hinge if tilt or hinge != ORIGIN else at),
                angles if any(angles) else (),
                tuple(
                    number
                    for row in rows
                    if row[0] > 1
                    for number in (int(row[0]), *_steps(leaning @ row[1:]))
                ),
                (ring[0], "xyz".index(ring[1])) if ring else (),
                tuple("xyz".index(axis) for axis in mirror),
            )
        )

    def box(
        self,
        paint: Paint,
        size: Vector,
        at: Vector = ORIGIN,
        part: str = "",
        *,
        r: float = 0,
        top: Vector = (),
        **options: Any,
    ) -> None:
        """`at` is the centre of its underside, `r` rounds its edges, and `top` tapers it (percent in x and y)."""
        self._add("box", paint, (*size, r, *top) if r or top else size, at, part, **options)

    def disc(
        self,
        paint: Paint,
        radius: float,
        height: float,
        at: Vector,
        part: str = "",
        *,
        top: float | None = None,
        **options: Any,
    ) -> None:
        """A cylinder centred on `at`; with a `top` radius, a cone."""
        self._add("cylinder", paint, (radius, height, radius if top is None else top), at, part, **options)

    def dial(
        self, paint: Paint, radius: float, depth: float, at: Vector, part: str = "", **options: Any
    ) -> None:
        """A cylinder that faces the front."""
        self.disc(paint, radius, depth, at, part, turn=FACING_FRONT, **options)

    def ball(self, paint: Paint, radii: Vector | float, at: Vector, part: str = "", **options: Any) -> None:
        self._add(
            "ellipsoid", paint, radii if isinstance(radii, Sequence) else (radii,) * 3, at, part, **options
        )

    def lathe(
        self,
        paint: Paint,
        profile: Sequence[Vector],
        at: Vector = ORIGIN,
        part: str = "",
        *,
        depth: float = 100,
        power: float = 2,
        **options: Any,
    ) -> None:
        self._add("lathe", paint, (depth, power, *_flat(profile)), at, part, **options)

    def plan(
        self,
        paint: Paint,
        outline: Sequence[Vector],
        height: float,
        at: Vector = ORIGIN,
        part: str = "",
        **options: Any,
    ) -> None:
        """An outline seen from above, extruded evenly up and down from `at`."""
        self._add("prism", paint, (height, *_flat(outline)), at, part, **options)

    def side(
        self,
        paint: Paint,
        outline: Sequence[Vector],
        depth: float,
        at: Vector = ORIGIN,
        part: str = "",
        **options: Any,
    ) -> None:
        """An outline of (x, z) seen from the front, extruded along y."""
        self.plan(paint, outline, depth, at, part, turn=FACING_FRONT, **options)

    def tube(
        self,
        paint: Paint,
        radius: float,
        path: Sequence[Vector],
        part: str = "",
        *,
        breadth: float = 0,
        **options: Any,
    ) -> None:
        self._add("tube", paint, (radius, breadth or radius, *_flat(path)), ORIGIN, part, **options)

    def arc(
        self,
        paint: Paint,
        radius: float,
        radii: Vector,
        at: Vector,
        part: str = "",
        *,
        span: Vector = (0, 180),
        breadth: float = 0,
        **options: Any,
    ) -> None:
        """A tube along part of an ellipse in x and z: by default, an arch."""
        self._add("arc", paint, (radius, breadth or radius, *radii, *span), at, part, **options)

    def loft(
        self,
        paint: Paint,
        sections: Sequence[Vector],
        at: Vector = ORIGIN,
        part: str = "",
        *,
        power: float = 2,
        **options: Any,
    ) -> None:
        """A body along x, through sections (x, half width, bottom, top)."""
        self._add("loft", paint, (power, *_flat(sections)), at, part, **options)


def symmetric(half: Sequence[Vector]) -> list[Vector]:
    """A whole outline from the half with y >= 0."""
    return [*half, *((x, -y) for x, y in reversed(half) if y)]
