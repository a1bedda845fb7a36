"""Choosing the next view: where it has not looked, nearer to what it cannot name, and none when none would pay."""

import cmath
import math

import numpy as np

from .room_map import SIDE, STEP, cells_of, widened
from .room_memory import RoomMemory

STOP = (0.0, 0.0, 0.0, 0.0, 0.0)
MAX_MOVE = 1.6  # metres forward, sideways and up

_RAYS = 48
_RANGES = np.arange(0.4, 4.5, 0.25)
_DIRECTIONS = np.exp(2j * math.pi * np.arange(_RAYS) / _RAYS)
_FAN = np.outer(_DIRECTIONS, _RANGES) / STEP
_FAN_CELLS = np.rint(_FAN.real).astype(np.int32) * SIDE + np.rint(_FAN.imag).astype(np.int32)
_AREAS = (2 * math.pi / _RAYS * 0.25 * _RANGES).astype(np.float32)  # that each of a ray's samples stands for
_SEEN_THROUGH_UNKNOWN = 0.92  # for each sample, since there may be a wall
_PASSING = {
    "beside a wall": 0.88,
    "unknown": 0.6,
    "beside a bump": 0.7,
    "blocked": 0.03,
}  # chances, for a cell
_LEAST_VIEWS = 4


def next_action(memory: RoomMemory) -> tuple[float, ...]:
    """(forward, left, up, turn_left, look_up), or zeros to stop."""
    config, (x, y, z, heading, elevation) = memory.config, memory.poses[-1]
    here, height, facing = complex(x, y), z + memory.start_height, cmath.rect(1, math.radians(heading))
    up = float(np.clip(config.cruise_height - height, -MAX_MOVE, MAX_MOVE))
    if abs(up) < 0.2 or (memory.was_stopped and len(memory.poses) % 2):  # it may be under or over something
        up = 0.0
    passing, worth = _passing(memory, min(height, height + up)), _Worth(memory)

    is_stand = memory.map.is_known & (passing > 0.5)
    is_stand[1::2] = is_stand[:, 1::2] = False
    is_stand[own := cells_of(here)] = True
    stands = np.nonzero(is_stand)
    by_ray = worth.samples(stands).sum(axis=-1)
    by_heading = by_ray @ _in_view(config.field_of_view)
    best_views = by_heading.max(axis=1)
    prospects = _prospects(stands, (best_views + by_ray.sum(axis=1)) / 2, passing, config.patience)
    if len(memory.poses) >= _LEAST_VIEWS and prospects[own] < config.stop_worth:
        return STOP

    places = STEP * (stands[0] - SIDE // 2 + 1j * (stands[1] - SIDE // 2))
    steps = np.where((stands[0] == own[0]) & (stands[1] == own[1]), 0, (places - here) / facing)
    near = np.flatnonzero(np.maximum(np.abs(steps.real), np.abs(steps.imag)) <= MAX_MOVE)
    along = np.linspace(0.1, 1, 10)
    ways = passing[cells_of(here + np.outer(places[near] - here, along))]
    # It is where it stands already, whatever the map says of that.
    ways = np.where(np.outer(np.abs(steps[near]), along) < STEP, 1, ways)
    arriving = ways.prod(axis=1) ** (np.abs(steps[near]) / STEP / len(along))
    best = near[(arriving * (best_views + config.foresight * prospects[stands])[near]).argmax()]

    ray = int(by_heading[best].argmax())
    turn = math.degrees(cmath.phase(_DIRECTIONS[ray] / facing))
    tilt = worth.elevation((stands[0][[best]], stands[1][[best]]), ray, height + up)
    action = (float(steps[best].real), float(steps[best].imag), up, turn, tilt - elevation)
    return action if any(action) else (0.0, 0.0, 0.0, config.field_of_view, 0.0)


class _Worth:
    """What there is to gain in each cell, by seeing it at all and by seeing it closely."""

    def __init__(self, memory: RoomMemory) -> None:
        config, plan = self.config, self.plan = memory.config, memory.map
        is_wall, is_known = plan.is_wall, plan.is_known
        behind_a_wall = widened(is_wall) & ~is_known
        self.unknown = (config.unknown_worth * (~is_known & ~behind_a_wall)).astype(np.float32)
        self.clear = np.where(
            is_wall | behind_a_wall, 0, np.where(is_known, 1, _SEEN_THROUGH_UNKNOWN)
        ).astype(np.float32)
        unlooked = plan.unlooked
        self.close = (config.furnished_worth * widened(plan.furnished.clip(max=0.3) / 0.3) * unlooked).astype(
            np.float32
        )
        self.heights = widened(plan.tops).clip(0.4)
        if tracks := memory.tracks:
            presence, places = tracks.presence(config), tracks.places
            sureness = presence * tracks.names(config).max(axis=1)
            # Looking again and again at what stays unclear would not pay.
            doubts = np.sqrt(presence) * (1 - sureness) / (1 + 0.5 * tracks.weight)
            spots = np.zeros_like(self.close)
            np.add.at(spots, cells_of(places[:, 0] + 1j * places[:, 1]), doubts)
            self.close += config.doubt_worth / (3 * STEP) ** 2 * widened(spots) * np.sqrt(unlooked)

    def samples(self, stands: tuple[np.ndarray, ...]) -> np.ndarray:
        """(stands, rays, ranges)."""
        cells = (stands[0] * SIDE + stands[1]).astype(np.int32)[:, None, None] + _FAN_CELLS
        gains = self.unknown.take(cells) + self.close.take(cells) * self.plan.closeness(_RANGES).astype(
            np.float32
        )
        gains[..., 1:] *= self.clear.take(cells[..., :-1]).cumprod(axis=-1)
        return gains * _AREAS

    def elevation(self, stand: tuple[np.ndarray, ...], ray: int, height: float) -> float:
        cells = stand[0] * SIDE + stand[1] + _FAN_CELLS
        weights = self.samples(stand)[0] * _in_view(self.config.field_of_view)[ray][:, None]
        usual = self.config.cruise_elevation
        wanted = np.where(
            self.close.take(cells) > 0,
            np.degrees(np.arctan2(self.heights.take(cells) - 0.2 - height, _RANGES)),
            usual,
        )
        return usual + self.config.aiming * float((weights * (wanted - usual)).sum() / (weights.sum() + 1e-9))


def _in_view(field_of_view: float) -> np.ndarray:
    """(rays, headings): how well a view shows each ray. What lies at its edge is cut."""
    apart = np.degrees(np.abs(np.angle(_DIRECTIONS[:, None] / _DIRECTIONS)))
    return ((field_of_view / 2 + 2 - apart) / 15).clip(0, 1).astype(np.float32)


def _passing(memory: RoomMemory, height: float) -> np.ndarray:
    """The chance of getting through each cell at a height."""
    plan = memory.map
    is_solid = plan.is_wall | (plan.tops > height - 0.15)
    chances = np.where(plan.is_known, 1.0, _PASSING["unknown"]) * np.where(is_solid, _PASSING["blocked"], 1.0)
    chances *= np.where(widened(is_solid), _PASSING["beside a wall"], 1.0)
    return chances * 0.2**plan.bumped * _PASSING["beside a bump"] ** widened(plan.bumped)


def _prospects(
    stands: tuple[np.ndarray, ...], worths: np.ndarray, passing: np.ndarray, patience: float
) -> np.ndarray:
    """For each cell, the worth of the best stand, less for every metre and every risk on the way there."""
    whole = np.zeros((SIDE, SIDE), np.float32)
    whole[stands] = worths
    window = tuple(slice(along.min() - 2, along.max() + 3) for along in stands)
    grid, passing = whole[window], passing[window][1:-1, 1:-1].astype(np.float32)
    straight, slanted, inner = patience**STEP, patience ** (STEP * math.sqrt(2)), grid[1:-1, 1:-1]
    while True:
        across = np.maximum(grid[:-2], grid[2:])
        sides = np.maximum(across[:, 1:-1], np.maximum(grid[1:-1, :-2], grid[1:-1, 2:]))
        reached = passing * np.maximum(straight * sides, slanted * np.maximum(across[:, :-2], across[:, 2:]))
        if not (reached > inner + 1e-4).any():
            return whole
        np.maximum(inner, reached, out=inner)
