"""All that an agent keeps of one flight. It chooses its views by this, and writes its paragraph from it."""

import cmath
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from .configuration_cabot import UNKNOWN
from .configuration_rooms import CabotRoomsConfig
from .room_map import RoomMap
from .room_objects import Tracks, with_sightings

_LAPLACE_TO_NORMAL = 1.25
_AT_A_LIMIT = 50.0  # log odds that a climb or dive which fell short, with no bump, met the top or bottom
_VIEWS_ERR_ALIKE = 0.5
_PLAINLY_VISIBLE = 0.06  # an object's size over its distance


class Glimpse(NamedTuple):
    """What a picture shows, as far as can be told without knowing the camera's height."""

    features: tuple[Tensor, Tensor]
    log_height: float
    height_spread: float
    boxes: Tensor  # (M, 4)
    summaries: Tensor  # (M, F): the crop encoder's
    realness: np.ndarray  # (M,): the chance that each box shows an object
    log_names: np.ndarray
    colours: np.ndarray
    attributes: np.ndarray
    identities: np.ndarray


class Layout(NamedTuple):
    """Where it all is, in the camera's level frame, given that height."""

    points: np.ndarray  # (side, side, 3)
    point_spreads: np.ndarray  # (side, side): of the log depths
    kinds: np.ndarray  # (side, side)
    centres: np.ndarray  # (M, 3), of the objects
    frames: np.ndarray  # (M, 3, 3): the axes of their errors, as rows
    spreads: np.ndarray  # (M, 3): in metres along those
    log_sizes: np.ndarray  # (M, 2)


class RememberedObject(NamedTuple):
    category: str
    colour: str
    confidence: float  # that it is there, and of that category
    place: tuple[float, float, float]  # of its middle: x and y as odometry has them, and z from the floor
    radius: float  # half its longest level side
    rests: str  # "on floor", or "on base", "in base" or "under base" of a piece of furniture
    is_furniture: bool
    views: tuple[int, ...]  # that showed it


class RoomMemory:
    """Odometry does not tell how high the start was. When its belief in that changes, it reads its views again."""

    def __init__(self, config: CabotRoomsConfig, lay_out: Callable[[Glimpse, float, float], Layout]) -> None:
        self.config, self._lay_out = config, lay_out
        self.poses: list[Sequence[float]] = []
        self._views: list[tuple[Glimpse, Sequence[float] | None]] = []
        self._layouts: dict[int, Layout] = {}
        self._levels = np.array(config.flight_levels)
        self._level_odds = np.zeros(len(self._levels))  # of the start's being at each
        self.start_height = math.nan
        self.map = RoomMap(config)
        self.tracks: Tracks | None = None
        self.knows_height = False  # whether a move has met the top or the bottom
        self.was_stopped = False  # whether something cut the last move short

    def add(self, glimpse: Glimpse, pose: Sequence[float], action: Sequence[float] | None = None) -> None:
        """`pose` is the odometry of the view, and `action` the one that led to it."""
        self.poses.append(pose)
        self._views.append((glimpse, action))
        self._weigh_levels()
        believed = float(self._levels[self._level_odds.argmax()])
        if believed == self.start_height:
            self._read(len(self.poses) - 1)
        else:
            self.start_height, self._layouts = believed, {}
            self.read_again()

    def read_again(self, objects_only: bool = False) -> None:
        """From its first view on, as after a change to its config."""
        self.map, self.tracks = self.map if objects_only else RoomMap(self.config), None
        for view in range(len(self.poses)):
            self._read(view, objects_only)

    def objects(self, threshold: float | None = None) -> list[RememberedObject]:
        """Those that it would name, in the order of their discovery. `threshold=0` lists all that it remembers."""
        config, tracks = self.config, self.tracks
        if tracks is None:
            return []
        chances = (
            tracks.names(config) * tracks.presence(config)[:, None] * (np.array(config.categories) != UNKNOWN)
        )
        places, sizes = tracks.places.tolist(), tracks.sizes
        return [
            RememberedObject(
                category := config.categories[chances[row].argmax()],
                config.colours[tracks.colours[row].argmax()],
                float(chances[row].max()),
                tuple(places[row]),
                float(sizes[row, 0]),
                config.attributes[tracks.attributes[row].argmax()],
                category in config.furniture,
                tuple(sorted(tracks.views[row])),
            )
            for row in np.flatnonzero(
                chances.max(axis=1) >= (config.naming_threshold if threshold is None else threshold)
            )
        ]

    def _weigh_levels(self) -> None:
        (glimpse, action), pose = self._views[-1], self.poses[-1]
        heights = self._levels + pose[2]
        outside = (self._levels[0] - heights).clip(0) + (heights - self._levels[-1]).clip(0)
        misfit = np.abs(np.log(heights.clip(0.05)) - glimpse.log_height) / (glimpse.height_spread + 0.02)
        self._level_odds -= _VIEWS_ERR_ALIKE * np.minimum(misfit, 6) + 1000 * outside
        if action is not None and len(self.poses) > 1:
            start, end, asked = self._move(len(self.poses) - 1)
            shortfall = action[2] - (pose[2] - self.poses[-2][2])
            self.was_stopped = abs(start + asked - end) > 0.3 or (abs(shortfall) > 0.3 and abs(asked) < 0.6)
            if abs(shortfall) > 0.3 > abs(start + asked - end) and abs(asked) > 0.6:
                self.knows_height = True
                self._level_odds += _AT_A_LIMIT * (np.abs(heights - self._levels[-(shortfall > 0)]) < 0.01)

    def _move(self, view: int) -> tuple[complex, complex, complex]:
        """From where and to where it went, and how far it asked to go, as x + iy."""
        before, after, action = self.poses[view - 1], self.poses[view], self._views[view][1]
        start, end = complex(*before[:2]), complex(*after[:2])
        return (
            start,
            end,
            end - start if action is None else complex(*action[:2]) * cmath.rect(1, math.radians(before[3])),
        )

    def _read(self, view: int, objects_only: bool = False) -> None:
        glimpse, (x, y, z, heading, elevation) = self._views[view][0], self.poses[view]
        camera = np.array([x, y, max(z + self.start_height, self._levels[0])])
        layout = self._layouts[view] = self._layouts.get(view) or self._lay_out(glimpse, elevation, camera[2])
        cos, sin = math.cos(math.radians(heading)), math.sin(math.radians(heading))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])  # of rows, from the level frame
        if not objects_only:
            points = camera + layout.points.reshape(-1, 3) @ turn
            self.map.add_view(camera, points, layout.point_spreads.ravel(), layout.kinds.ravel())
            if view:
                self.map.add_move(*self._move(view))

        weights, axes = glimpse.realness[:, None], layout.frames @ turn
        precision = (
            axes.transpose(0, 2, 1)
            * (weights / (_LAPLACE_TO_NORMAL * layout.spreads + 0.01) ** 2)[:, None]
            @ axes
        )
        evidence = (
            layout.log_sizes,
            glimpse.log_names,
            glimpse.colours,
            glimpse.attributes,
            glimpse.identities,
        )
        sightings = Tracks(
            np.array([{view} for _ in weights], object),
            glimpse.realness,
            np.zeros(len(weights)),
            glimpse.realness,
            precision,
            (precision @ (camera + layout.centres @ turn)[..., None])[..., 0],
            *(weights * each for each in evidence),
        )[glimpse.realness >= self.config.least_realness]
        self.tracks = (
            sightings if self.tracks is None else with_sightings(self.tracks, sightings, self.config)
        )
        unseen = np.array([view not in views for views in self.tracks.views], bool)
        self.tracks.missed += unseen * self._in_plain_view(
            (self.tracks.places - camera) @ turn.T, elevation, layout
        )

    def _in_plain_view(self, centres: np.ndarray, elevation: float, layout: Layout) -> np.ndarray:
        """For objects in the level frame, from 0 to 1: whether the picture would have shown them."""
        assert self.tracks is not None
        cos, sin = math.cos(math.radians(elevation)), math.sin(math.radians(elevation))
        depths = (centres[:, 0] * cos + centres[:, 2] * sin).clip(1e-3)
        half_width = depths * math.tan(math.radians(self.config.field_of_view / 2))
        spots = np.stack([centres[:, 0] * sin - centres[:, 2] * cos, -centres[:, 1]]) / half_width
        rows, columns = ((spots.clip(-0.99, 0.99) + 1) / 2 * len(layout.points)).astype(int)
        distances, sizes = np.linalg.norm(centres, axis=1), self.tracks.sizes.max(axis=1)
        is_hidden = np.linalg.norm(layout.points[rows, columns], axis=1) < 0.9 * distances - sizes
        return (
            (np.abs(spots).max(axis=0) < 0.9)
            * ~is_hidden
            * np.minimum(sizes / distances / _PLAINLY_VISIBLE, 1) ** 2
        )
