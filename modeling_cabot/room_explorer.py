"""Choosing the next view: where it has not looked, nearer to what it cannot name, and none when none would pay."""

import cmath
import itertools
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
_TICKS = np.arange(SIDE) - SIDE // 2
_PLACES = STEP * (_TICKS[:, None] + 1j * _TICKS).astype(np.complex64)
# The cells to stand on: every second one nearby, and every third farther off.
_EVERY = {count: (_TICKS[:, None] % count == 0) & (_TICKS % count == 0) for count in (2, 3)}
_SEEN_THROUGH_UNKNOWN = 0.92  # for each sample, since there may be a wall
# The chances of getting through a cell.
_PASSING = {"beside a wall": 0.88, "unknown": 0.6, "beside a bump": 0.7, "furniture": 0.4, "wall": 0.03}
_SAME_PLACE = 0.7  # metres
_LEAST_VIEWS = 8
_TRUSTED_AT = 20  # views
_MOST_CLIMBS = 3


def next_action(memory: RoomMemory) -> tuple[float, ...]:
    """(forward, left, up, turn_left, look_up), or zeros to stop."""
    action, prospect = best_move(memory)
    return STOP if prospect < memory.config.stop_worth else action


def best_move(memory: RoomMemory) -> tuple[tuple[float, ...], float]:
    """And the worth of going on, which is endless until it has had a look round."""
    config, (x, y, z, heading, elevation) = memory.config, memory.poses[-1]
    here, height, facing = complex(x, y), z + memory.start_height, cmath.rect(1, math.radians(heading))
    # Meeting the ceiling settles how high it is, on which every distance depends.
    climbs = not memory.knows_height and len(memory.poses) <= _MOST_CLIMBS
    up = MAX_MOVE if climbs else float(np.clip(config.cruise_height - height, -MAX_MOVE, MAX_MOVE))
    may_be_wedged = memory.was_stopped and len(memory.poses) % 2 == 0  # under or over something
    if abs(up) < 0.2 or may_be_wedged:
        up = 0.0
    passing, worth = _passing(memory, min(height, height + up)), _Worth(memory)

    is_stand = memory.map.is_known & (passing > 0.5)
    is_stand &= np.where(np.abs(_PLACES - here) < 1.5 * MAX_MOVE, _EVERY[2], _EVERY[3])
    is_stand[own := cells_of(here)] = True
    stands = np.nonzero(is_stand)
    by_ray = worth.samples(stands).sum(axis=-1) * _untried(_PLACES[stands], memory)
    by_heading = by_ray @ _in_view(config.field_of_view)
    best_views = by_heading.max(axis=1)
    prospects = _prospects(stands, (best_views + by_ray.sum(axis=1)) / 2, passing, config.patience)

    places = _PLACES[stands]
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
    tilt = worth.elevation(
        (stands[0][[best]], stands[1][[best]]), ray, min(height + up, config.flight_levels[-1])
    )
    action = (float(steps[best].real), float(steps[best].imag), up, turn, tilt - elevation)
    # The longer it has searched, the more of what the map still promises is not there.
    views = len(memory.poses)
    trust = (_TRUSTED_AT / views) ** config.disillusion
    prospect = trust * float(prospects[own]) if views >= _LEAST_VIEWS else math.inf
    return action if any(action) else (0.0, 0.0, 0.0, config.field_of_view, 0.0), prospect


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
        self.close += config.wall_worth * is_wall * unlooked**2
        self.heights = widened(plan.tops).clip(0.4)
        if tracks := memory.tracks:
            presence, places = tracks.presence(config), tracks.places
            sureness = presence * tracks.names(config).max(axis=1)
            # Looking again and again at what stays unclear would not pay.
            doubts = np.sqrt(presence) * (1 - sureness) / (1 + 0.5 * tracks.weight)
            spots = np.zeros_like(self.close)
            np.add.at(spots, cells_of(places[:, 0] + 1j * places[:, 1]), doubts)
            self.close += config.doubt_worth / (3 * STEP) ** 2 * widened(spots) * unlooked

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


def _untried(places: np.ndarray, memory: RoomMemory) -> np.ndarray:
    """(places, rays): a view much like an earlier one shows little new, whatever the map leads it to hope."""
    x, y, _, headings, _ = np.transpose(memory.poses)
    likeness = np.exp(-((np.abs(places[:, None] - (x + 1j * y)) / _SAME_PLACE) ** 2))
    apart = np.abs(np.angle(_DIRECTIONS / np.exp(1j * np.radians(headings))[:, None], deg=True))
    return np.exp(np.log1p(-0.85 * likeness) @ (apart < memory.config.field_of_view / 2 - 4))


def _in_view(field_of_view: float) -> np.ndarray:
    """(rays, headings): how well a view shows each ray. What lies at its edge is cut."""
    apart = np.degrees(np.abs(np.angle(_DIRECTIONS[:, None] / _DIRECTIONS)))
    return ((field_of_view / 2 + 2 - apart) / 15).clip(0, 1).astype(np.float32)


def _passing(memory: RoomMemory, height: float) -> np.ndarray:
    """The chance of getting through each cell at a height."""
    plan = memory.map
    is_solid = plan.is_wall | (plan.tops > height - 0.15)
    chances = np.ones((SIDE, SIDE), np.float32)
    chances[~plan.is_known] *= _PASSING["unknown"]
    chances[is_solid] *= np.where(plan.is_wall[is_solid], _PASSING["wall"], _PASSING["furniture"])
    chances[widened(is_solid)] *= _PASSING["beside a wall"]
    chances[widened(plan.bumped > 0.3)] *= _PASSING["beside a bump"]
    chances[plan.bumped > 0] *= 0.2 ** plan.bumped[plan.bumped > 0]
    return chances


def _prospects(
    stands: tuple[np.ndarray, ...], worths: np.ndarray, passing: np.ndarray, patience: float
) -> np.ndarray:
    """For each cell, the worth of the best stand, less for every metre and every risk on the way there."""
    whole = np.zeros((SIDE, SIDE), np.float32)
    whole[stands] = worths
    window = tuple(slice(along.min() - 2, along.max() + 3) for along in stands)
    grid, passing = whole[window], passing[window].astype(np.float32)
    straight, slanted, inner = patience**STEP, patience ** (STEP * math.sqrt(2)), grid[1:-1, 1:-1]
    shifts, middle = (slice(None, -2), slice(2, None)), slice(1, -1)
    steps = [
        (grid[cells], straight * passing[middle, middle])
        for shift in shifts
        for cells in ((shift, middle), (middle, shift))
    ]
    for x, y in itertools.product(shifts, shifts):
        # A slanted wall's cells touch only at their corners, and no way leads between those.
        round_it = np.maximum(passing[x, middle], passing[middle, y])
        steps.append((grid[x, y], slanted * np.minimum(passing[middle, middle], round_it)))
    while True:
        before = inner.copy()
        for neighbours, kept in steps:
            np.maximum(inner, kept * neighbours, out=inner)
        if not (inner > before + 1e-4).any():
            return whole
