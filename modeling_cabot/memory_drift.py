"""Undoing odometry's drift by the walls that measured depth shows: a wall seen again has not turned or moved."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from .memory_placing import LEVEL, WALL, Surfaces
from .memory_poses import turn_between

_MOST_WALLS, _LEAST_POINTS, _SHORTEST = 3, 12, 0.6  # in a view; of one wall; and its length in metres
_SAME_FACING, _SAME_PLANE = math.cos(math.radians(12)), 0.06
_USUAL_TURN, _USUAL_SHIFT = 1.0, 0.03  # drift in one step, in degrees and metres, until it has been measured
_WIDEST_GATE = 4.0  # times the expected drift; more is another wall
_AT_REST = 0.005  # metres and radians
_PROOFS, _NEGLIGIBLE = 5, 0.02  # comparisons that can prove odometry exact; and a share of the usual drift


class Wall(NamedTuple):
    middle: complex
    normal: complex
    roughness: float  # metres
    length: float

    @property
    def bearing(self) -> float:
        return math.degrees(cmath.phase(self.normal))


class DriftRate:
    """How much one quantity drifts. Where odometry proves exact, a wall that is askew is not taken for drift."""

    def __init__(self, usual: float, is_exact: bool) -> None:
        self.usual, self.steps = usual, 0
        self._seen = [0.0] * _PROOFS if is_exact else [usual]

    @property
    def is_negligible(self) -> bool:
        return len(self._seen) >= _PROOFS and float(np.median(self._seen)) < _NEGLIGIBLE * self.usual

    @property
    def expected(self) -> float:
        """The drift since the last correction. A normal error's deviation is 1.5 times its median size."""
        return 1.5 * float(np.median(self._seen)) * math.sqrt(self.steps)

    def share(self, noise: float) -> float:
        """Of a discrepancy that is drift, and not its measurement's noise: the Kalman gain."""
        return self.expected**2 / (self.expected**2 + noise**2 + 1e-12)

    def correction(self, discrepancy: float, noise: float) -> float | None:
        """None if the discrepancy is too large for drift."""
        root = math.sqrt(self.steps)
        if abs(discrepancy) > _WIDEST_GATE * self.usual * root + 2 * noise:
            return None
        self._seen.append(max(abs(discrepancy) - noise, 0) / root)
        is_drift = abs(discrepancy) <= _WIDEST_GATE * math.hypot(self.expected, noise) + 1e-3 * self.usual
        return self.share(noise) * discrepancy if is_drift else None


class Steadier:
    def __init__(self, is_exact: bool = False) -> None:
        """With `is_exact` it expects no drift, until the walls show some."""
        self.correction = np.eye(4)  # from the level frame as odometry now has it, to that of the first view
        self._walls: list[Wall] = []
        self._turning, self._shifting = DriftRate(_USUAL_TURN, is_exact), DriftRate(_USUAL_SHIFT, is_exact)
        self._began_exact = is_exact
        self._last_pose: np.ndarray | None = None

    @property
    def was_mistaken(self) -> bool:
        """It began by expecting drift and there is none, so whatever it corrected then was right as it was."""
        return not self._began_exact and self._turning.is_negligible and self._shifting.is_negligible

    def add_view(self, pose: np.ndarray, surfaces: Surfaces, normals: np.ndarray) -> np.ndarray:
        """The further correction, from a view that has had `correction`."""
        if self._last_pose is not None and np.allclose(pose, self._last_pose, rtol=0, atol=_AT_REST):
            return np.eye(4)  # a camera at rest would make any odometry look exact
        self._turning.steps += 1
        self._shifting.steps += 1
        is_wall, here = surfaces.kinds == WALL, complex(*pose[:2, 3])
        walls = _find_walls(surfaces.points[is_wall], normals[is_wall])
        turn = cmath.rect(1, math.radians(self._turn(walls)))
        walls = [
            each._replace(middle=here + turn * (each.middle - here), normal=turn * each.normal)
            for each in walls
        ]
        rise = self._rise(surfaces.ground.heights(surfaces.points[normals[:, 2] > LEVEL]))
        shift, new = self._shift(walls)
        self._walls += [each._replace(middle=each.middle + shift) for each in new]

        offset = here + shift - turn * here
        update = np.eye(4)
        update[:2] = (turn.real, -turn.imag, 0, offset.real), (turn.imag, turn.real, 0, offset.imag)
        update[2, 3] = rise
        self.correction, self._last_pose = update @ self.correction, update @ pose
        return update

    def _rise(self, heights: np.ndarray) -> float:
        """By the floor, and only as far as walls have shown drift: else it is the floor that rises."""
        floor = heights[np.abs(heights) < _WIDEST_GATE * self._shifting.expected]
        if not self._walls or len(floor) < 2 * _LEAST_POINTS:
            return 0.0
        return -self._shifting.share(float(floor.std())) * float(np.median(floor))

    def _turn(self, walls: list[Wall]) -> float:
        """By the longest wall that is about parallel or square to a known one."""
        for wall in walls if self._walls else ():
            discrepancy = min(
                (turn_between(wall.bearing, known.bearing, 90) for known in self._walls), key=abs
            )
            noise = math.degrees(wall.roughness / wall.length)
            if (turn := self._turning.correction(discrepancy, noise)) is not None:
                self._turning.steps = 0
                return turn
        return 0.0

    def _shift(self, walls: list[Wall]) -> tuple[complex, list[Wall]]:
        """The shift that brings walls onto the known ones; and the walls that are none of those."""
        shift, new = 0j, []
        for wall in walls:
            gaps = [
                ((known.middle - wall.middle - shift) / wall.normal).real
                for known in self._walls
                if (known.normal / wall.normal).real > _SAME_FACING
            ]
            along = self._shifting.correction(min(gaps, key=abs), wall.roughness) if gaps else None
            if along is None:
                new.append(wall)
            else:
                shift += along * wall.normal
        # One wall fixes one direction, and the other goes on drifting.
        self._shifting.steps = 0 if len(walls) - len(new) > 1 else min(self._shifting.steps, 3)
        return shift, new


def _find_walls(points: np.ndarray, normals: np.ndarray) -> list[Wall]:
    """Straight lines from above, the longest first."""
    places, facings = points[:, 0] + 1j * points[:, 1], normals[:, 0] + 1j * normals[:, 1]
    walls: list[Wall] = []
    while len(walls) < _MOST_WALLS and len(places) >= _LEAST_POINTS:
        seeds = np.s_[:: len(places) // 32 + 1, None]
        across = facings[seeds].conj()
        agrees = ((facings * across).real > _SAME_FACING) & (
            abs(((places - places[seeds]) * across).real) < _SAME_PLANE
        )
        members = agrees[agrees.sum(axis=1).argmax()]
        if members.sum() < _LEAST_POINTS:
            break
        walls.append(_fitted_wall(places[members], facings[members].mean()))
        places, facings = places[~members], facings[~members]
    return sorted((wall for wall in walls if wall.length > _SHORTEST), key=lambda wall: -wall.length)


def _fitted_wall(places: np.ndarray, facing: complex) -> Wall:
    offsets = places - places.mean()
    # Squaring doubles angles, so that offsets in opposite directions add up.
    normal = 1j * cmath.rect(1, cmath.phase((offsets**2).sum()) / 2)
    normal *= 1 if (normal / facing).real > 0 else -1
    own = offsets / normal
    return Wall(complex(places.mean()), normal, float(own.real.std()), float(np.ptp(own.imag)))
