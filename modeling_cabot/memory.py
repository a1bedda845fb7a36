"""The one memory of a place, for any camera and any finder. Pose and depth are optional.

picture -> finder -> sightings -> placing -> tracks -> relations -> writer; and surfaces -> map -> explorer
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from .configuration_rooms import CabotRoomsConfig
from .everyday_names import FURNITURE, UNCOUNTED, family_of, kind_of
from .memory_colours import with_colours
from .memory_drift import Steadier
from .memory_extents import Shot, extent_of
from .memory_footing import Footing, ground_near
from .memory_map import RoomMap
from .memory_placing import (
    Ground,
    Measured,
    Placement,
    Surfaces,
    by_depth,
    by_ray,
    measure,
    measured_surfaces,
)
from .memory_poses import (
    Lens,
    Stance,
    as_pose,
    check_step,
    checked_action,
    checked_lens,
    checked_odometry,
    moved,
)
from .memory_tracks import Tracker
from .objects import DescribedObject, FinderFunction, Sighting, checked_sightings
from .picture_reading import Picture, as_image
from .room_estimates import Glimpse, OwnPerception
from .writing import write_paragraph

_PLAINLY_VISIBLE = 0.06  # an object's half size over its distance
_MANY_VIEWS, _SURE_FROM_ONE_OF_MANY = 6, 0.84


class KeptView(NamedTuple):
    """All that is kept of a view. The picture itself is not."""

    sightings: list[Sighting]
    lens: Lens
    pose: np.ndarray | None  # in the odometry's frame
    action: np.ndarray | None  # that led to it
    measured: Measured | None
    glimpse: Glimpse | None  # in place of depth, where our own networks can judge the picture


class RoomMemory:
    """It works in a level frame with the floor at 0. When its belief in that changes, it reads its views again."""

    def __init__(
        self,
        config: CabotRoomsConfig,
        finder: FinderFunction,
        estimator: OwnPerception | None = None,
        furniture: Collection[str] = FURNITURE,
        nouns: Mapping[str, Sequence[str]] | None = None,
        undoes_drift: bool = True,
    ) -> None:
        """Drift is undone from step to step, which suits odometry and not a few views of a finished recording."""
        self._undoes_drift = undoes_drift
        self.config, self.finder, self._estimator = config, finder, estimator
        self._furniture, self._nouns = furniture, nouns
        self.views: list[KeptView] = []
        self.footing = Footing(config.flight_levels)
        self.read_again()

    def add(
        self,
        picture: Picture,
        odometry: Any = None,
        action: Sequence[float] | None = None,
        depth: Any = None,
        camera: Sequence[float] | None = None,
    ) -> None:
        """A view that is refused leaves the memory as it was."""
        if self.keep(picture, odometry, action, depth, camera):
            self.read_again()
        else:
            self._read_from(len(self.views) - 1)

    def keep(
        self,
        picture: Picture,
        odometry: Any = None,
        action: Sequence[float] | None = None,
        depth: Any = None,
        camera: Sequence[float] | None = None,
    ) -> bool:
        """Whether the view changes where the floor is believed to be. It counts only after `read_again`."""
        image, step = as_image(picture), None if action is None else checked_action(action)
        lens = Lens.square(self.config.field_of_view)
        if odometry is not None or depth is not None or camera is not None:
            lens = checked_lens(camera, image.size, self.config.field_of_view)
        if odometry is not None:
            odometry = checked_odometry(odometry)
            follows_a_pose = bool(self.views) and self.views[-1].pose is not None
            step = step if follows_a_pose else None
            check_step(self.footing.odometry, odometry, step)
        pose = None if odometry is None else as_pose(odometry)

        sightings = self.sightings_in(image)
        boxes, measured, glimpse = [each.box for each in sightings], None, None
        if depth is not None:
            measured = measure(depth, image.size, lens, boxes)
        elif pose is not None and self._estimator is not None:
            glimpse = self._estimator.glimpse(image, boxes, lens, self.footing.turned_level(odometry) @ pose)

        self.views.append(KeptView(sightings, lens, pose, step, measured, glimpse))
        altitude = None if glimpse is None else glimpse.altitude
        return pose is not None and self.footing.add_view(odometry, step, measured, altitude)

    def sightings_in(self, image: Image.Image) -> list[Sighting]:
        found = checked_sightings(self.finder(image))
        return with_colours(image, [each for each in found if each.confidence >= self.config.least_realness])

    def read_again(self) -> None:
        """From its first view on, as after a change to its config."""
        self._read_afresh(Steadier())

    def objects(self, threshold: float | None = None) -> list[DescribedObject]:
        """Those that it would name, in the order of their discovery. `threshold=0` lists all that it remembers."""
        objects = self.level_objects(threshold)
        return [item._replace(place=item.place and self.for_user(item.place)) for item in objects]

    def level_objects(self, threshold: float | None = None) -> list[DescribedObject]:
        """As `objects`, with places in the level frame."""
        threshold = self.config.naming_threshold if threshold is None else threshold
        objects = [self._as_a_whole(item) for item in self.tracked_objects(threshold)]
        if threshold == 0:
            return objects
        return [item for item in objects if item.place or self._stands_without_a_place(item, objects)]

    def tracked_objects(self, threshold: float) -> list[DescribedObject]:
        return self.tracker.objects(threshold)

    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """The places (N, 3) of objects that it cannot name, and how much another look at each may add."""
        tracks, presence = self.tracker.tracks, self.tracker.presence()
        sureness = presence * self.tracker.name_chances().max(axis=1, initial=0)
        # Looking again and again at what stays unclear would not pay.
        return tracks.places, tracks.is_placed * np.sqrt(presence) * (1 - sureness) / (
            1 + 0.5 * tracks.weight
        )

    def describe(self) -> str:
        is_one_photograph = len(self.views) == 1 and not self.poses
        return write_paragraph(self.level_objects(), self._nouns, by_sides=is_one_photograph)

    def for_user(self, place: Sequence[float]) -> tuple[float, float, float]:
        """A place of the level frame, in the frame of the user's matrices. Five numbers have no other."""
        if self.footing.odometry[0].ndim == 2:
            place = moved(np.array(place), np.linalg.inv(self.footing.levelling)).tolist()
        x, y, z = place
        return x, y, z

    @property
    def start_height(self) -> float:
        """Of the odometry's origin over the floor, where odometry is five numbers."""
        return float(self.footing.levelling[2, 3])

    def _as_a_whole(self, item: DescribedObject) -> DescribedObject:
        """Measured parts are united. A finder that tells how a thing rests is ours, which is tuned for their mean."""
        is_measured = any(self.views[view].measured for view in item.boxes)
        if item.rests or not item.place or not is_measured or len(item.boxes) == 1:
            return item
        extent = extent_of(item.boxes, self.shots, np.array(item.place), family_of(item.category))
        return extent.given_to(item)._replace(footprint=None) if extent else item

    def _stands_without_a_place(self, item: DescribedObject, objects: list[DescribedObject]) -> bool:
        if kind_of(item.category) in UNCOUNTED:  # "some bread", however many boxes there are of it
            return item is next(each for each in objects if each.category == item.category)
        # Every further view is another chance of a false box, and a true one would seldom be alone.
        return (
            len(item.boxes) > 1 or len(self.views) < _MANY_VIEWS or item.confidence >= _SURE_FROM_ONE_OF_MANY
        )

    def _read_afresh(self, steadier: Steadier) -> None:
        self.tracker, self.map = Tracker(self.config, self._furniture), RoomMap(self.config)
        self.poses: list[Stance] = []  # of the views that have one, in the level frame
        self.shots: dict[int, Shot] = {}  # the same, by the view's number
        self.ground = Ground()  # at the last of them
        self.was_stopped = False  # whether something cut the last move short
        self._steadier, self._cloud = steadier, np.empty((0, 3))
        self._read_from(0)

    def _read_from(self, first: int) -> None:
        for number in range(first, len(self.views)):
            self._read(number)
            if self._steadier.was_mistaken:
                self._read_afresh(Steadier(is_exact=True))
                return

    def _read(self, number: int) -> None:
        view = self.views[number]
        if view.pose is None:
            self.tracker.add(number, view.sightings, _sizes_alone(view))
            return
        pose, surfaces, placements = self._lay_out(
            view, self._steadier.correction @ self.footing.levelling @ view.pose
        )
        rays = [by_ray(each.box, view.lens, pose) for each in view.sightings]
        self.tracker.add(number, view.sightings, [own or ray for own, ray in zip_longest(placements, rays)])

        self.poses.append(Stance.of(pose))
        self.shots[number] = Shot(pose, view.lens, self.ground, view.measured)
        if surfaces is not None:
            self.map.add_view(self.poses[-1], surfaces)
            self._count_misses(number, view.lens, pose, surfaces)
            if len(self.poses) > 1:
                self.was_stopped = self.map.add_move(self.poses[-2], self.poses[-1], view.action)

    def _lay_out(
        self, view: KeptView, pose: np.ndarray
    ) -> tuple[np.ndarray, Surfaces | None, list[Placement | None]]:
        """The pose without the drift that depth reveals; and from there, the view's surfaces and objects."""
        if view.glimpse is not None and self._estimator is not None:
            return pose, *self._estimator.lay_out(view.glimpse, Stance.of(pose))
        if view.measured is None or not len(view.measured.points):
            return pose, None, []
        if self._undoes_drift:
            surfaces, normals = measured_surfaces(view.measured, pose, self.ground), view.measured.normals
            pose = self._steadier.add_view(pose, surfaces, normals @ pose[:3, :3].T) @ pose
        self._cloud = np.concatenate([self._cloud, moved(view.measured.points[::3], pose)])
        self.ground = ground_near(pose[:3, 3], self._cloud, self.ground)
        placements = by_depth(view.measured, view.lens, pose, self.ground)
        return pose, measured_surfaces(view.measured, pose, self.ground), placements

    def _count_misses(self, number: int, lens: Lens, pose: np.ndarray, surfaces: Surfaces) -> None:
        """Each object that this view should plainly have shown, and did not, becomes more doubtful."""
        tracks = self.tracker.tracks
        offsets, to_surfaces = tracks.places - pose[:3, 3], surfaces.points - pose[:3, 3]
        distances, ranges = (np.linalg.norm(each, axis=1).clip(1e-3) for each in (offsets, to_surfaces))
        half_sizes = tracks.sizes.max(axis=1) / 2
        is_in_picture = np.abs(lens.spots(offsets @ pose[:3, :3]) - 0.5).max(axis=1) < 0.45
        in_line = (offsets @ (to_surfaces / ranges[:, None]).T).argmax(axis=1)
        is_hidden = ranges[in_line] < 0.9 * distances - half_sizes
        is_unseen = np.array([number not in seen for seen in tracks.sightings], bool)
        plainness = np.minimum(half_sizes / distances / _PLAINLY_VISIBLE, 1) ** 2
        tracks.missed += plainness * (tracks.is_placed & is_unseen & is_in_picture & ~is_hidden)


def _sizes_alone(view: KeptView) -> list[Placement | None]:
    """Without a pose, depth still tells how large each thing is."""
    if view.measured is None:
        return [None] * len(view.sightings)
    placements = by_depth(view.measured, view.lens, Stance(0, 0, 0, 0, 0).pose(), Ground(-np.inf))
    return [each and each._replace(spreads=np.full(3, np.inf)) for each in placements]
