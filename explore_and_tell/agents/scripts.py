"""Navigators that read no pixels. A benchmark rewards looking only as far as these fall behind."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasets_etcap.simulator.flight import Flight
from datasets_etcap.simulator.world import (
    CELL_SIZE,
    MAX_MOVE,
    STOP,
    Action,
    Pose,
    action_between,
    look_at,
    odometry,
)
from explore_and_tell.agents.interfaces import Navigator, Observation, PrivilegedNavigator

_CLIMBS = 2  # moves that reach a room's ceiling from any height, after which the height is known
_BEARINGS = np.radians(np.arange(0, 360, 15))
_DIRECTIONS = np.exp(1j * _BEARINGS)
_TICKS = np.arange(-10, 10.1, 0.5)
_GROUND = (_TICKS[:, None] + 1j * _TICKS).ravel()  # places around the start, as x + iy
_CUT_SHORT = 0.75 * CELL_SIZE  # the grid alone moves an arrival by less


def _settle_height(move: int, drop: float) -> float:
    return MAX_MOVE if move < _CLIMBS else -drop * (move == _CLIMBS)


@dataclass(frozen=True)
class TabletopOrbit(PrivilegedNavigator):
    """Flies to a fixed ring around the middle, and along it. It reads its pose, and nothing of the scene."""

    radius: float = 1.81
    height: float = 2.1
    aim: float = 0.5  # the height that it looks at
    step: float = 55.0  # degrees around the ring
    views: int = 12

    def steer(self, flights: Sequence[Flight]) -> list[Action]:
        return [
            self._next(flight.pose, flight.task.scene.centre, len(flight.episode.poses)) for flight in flights
        ]

    def _next(self, pose: Pose, centre: Sequence[float], views: int) -> Action:
        if views >= self.views:
            return STOP
        here = complex(pose.x - centre[0], pose.y - centre[1])
        is_on_ring = abs(abs(here) - self.radius) < 1
        goal = self.radius * np.exp(1j * (np.angle(here) + math.radians(self.step) * is_on_ring))
        facing = np.exp(1j * math.radians(pose.heading))
        ahead = (goal - here) / facing
        forward, left, up = np.clip([ahead.real, ahead.imag, self.height - pose.z], -MAX_MOVE, MAX_MOVE)
        there = here + complex(forward, left) * facing + complex(*centre[:2])
        return action_between(pose, look_at((there.real, there.imag, pose.z + up), (*centre[:2], self.aim)))


@dataclass(frozen=True)
class RoomOrbit(Navigator):
    """The same moves in every room: it rises, and then flies legs with a bend between them, turning as it goes."""

    stride: float = 1.5
    leg: int = 3  # moves
    bend: float = 109.0  # degrees from one leg to the next
    spin: float = -86.6  # degrees that the camera turns with each move
    drop: float = 0.897  # below the highest cell
    elevation: float = -47.0

    def select_actions(self, observations: Sequence[Observation]) -> list[Action]:
        return [self._next(len(each.actions), each.odometry[-1].elevation) for each in observations]

    def _next(self, move: int, elevation: float) -> Action:
        course = math.radians(self.bend * (move // self.leg) - self.spin * move)
        forward, left = self.stride * math.cos(course), self.stride * math.sin(course)
        return Action(forward, left, _settle_height(move, self.drop), self.spin, self.elevation - elevation)


@dataclass(frozen=True)
class Sweep(Navigator):
    """Flies towards where it has not been, shuns what it bumped into, and faces what it has not faced."""

    stride: float = 1.86
    novelty: float = 1.5  # metres from its track at which a place is wholly new
    wall_reach: float = 0.922  # metres to each side of a bump that it takes to be blocked too
    straightness: float = 0.233
    sight: float = 1.6  # metres within which a view counts as a look
    near_bumps: float = 0.996  # how much more a look is worth beside a bump, as furniture stands along walls
    drop: float = 0.8  # below the highest cell
    elevation: float = -45.6
    lens: float = 79.0

    def select_actions(self, observations: Sequence[Observation]) -> list[Action]:
        return [self.next_action(each.odometry, each.actions) for each in observations]

    def next_action(self, poses: Sequence[Pose], actions: Sequence[Action]) -> Action:
        track = np.array([complex(pose.x, pose.y) for pose in poses])
        facings = np.exp(1j * np.radians([pose.heading for pose in poses]))
        asked = np.array([complex(*action[:2]) for action in actions]) * facings[:-1]
        is_cut = np.abs(track[:-1] + asked - track[1:]) > _CUT_SHORT
        courses = asked[is_cut] / np.abs(asked[is_cut])
        bumps = track[1:][is_cut] + CELL_SIZE * courses

        ends = track[-1] + self.stride * _DIRECTIONS
        way = track[-1] + np.outer(_DIRECTIONS, np.linspace(CELL_SIZE, self.stride, 4))
        # In each bump's frame, a wall lies across the course that met it.
        beyond = (way[..., None] - bumps) / courses
        blocked = np.exp(-((beyond.real / CELL_SIZE) ** 2) - (beyond.imag / self.wall_reach) ** 2)
        merits = np.minimum(np.abs(ends[:, None] - track).min(axis=1) / self.novelty, 1.0) + 0.1
        if len(actions) and asked[-1]:
            merits += self.straightness * (_DIRECTIONS * abs(asked[-1]) / asked[-1]).real
        best = int((merits * (1 - 0.95 * blocked.max(axis=1, initial=0)).prod(axis=-1)).argmax())

        unlooked = 1 - self._looks(track, facings).max(axis=0)
        unlooked *= 1 + self.near_bumps * (np.abs(_GROUND[:, None] - bumps) < 1.2).any(axis=1)
        facing = _DIRECTIONS[(self._looks(ends[[best]], _DIRECTIONS) @ unlooked).argmax()]
        step, turn = (
            self.stride * _DIRECTIONS[best] / facings[-1],
            math.degrees(np.angle(facing / facings[-1])),
        )
        up = _settle_height(len(actions), self.drop)
        return Action(float(step.real), float(step.imag), up, turn, self.elevation - poses[-1].elevation)

    def _looks(self, places: np.ndarray, facings: np.ndarray) -> np.ndarray:
        """(views, ground): how well each view shows each place, if nothing is in the way."""
        ahead = (_GROUND - places[:, None]) / facings[:, None]
        in_view = np.abs(ahead.imag) < ahead.real * math.tan(math.radians(self.lens / 2))
        return in_view * np.exp(-((np.abs(ahead) / self.sight) ** 4))


@dataclass(frozen=True)
class TabletopSweep(PrivilegedNavigator):
    """`Sweep` on the tabletop, which gives no agent odometry. It reads that of its pose, and nothing else."""

    sweep: Sweep = Sweep(
        stride=2.2,
        novelty=1.66,
        wall_reach=0.587,
        straightness=-0.3,
        sight=1.99,
        near_bumps=3.25,
        drop=1.32,
        elevation=-50.0,
    )

    def steer(self, flights: Sequence[Flight]) -> list[Action]:
        return [
            self.sweep.next_action(
                [odometry(each.task.start, pose) for pose in each.episode.poses], each.episode.actions
            )
            for each in flights
        ]
