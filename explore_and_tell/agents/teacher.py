"""The expert behind on-policy training.

The paper's oracle moves along one axis at a time, towards a viewpoint that was drawn at random, so no agent
can infer its labels. This teacher's every action follows from the scene's size and the agent's side of it:
it searches until something is in view, flies to a ring above the objects, and goes part of the way round.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasets_etcap.simulator.episode import Episode
from datasets_etcap.simulator.flight import Flight
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import CELL_SIZE, MAX_MOVE, STOP, Action, Pose, action_between, look_at
from explore_and_tell.agents.interfaces import PrivilegedNavigator

SEARCH = Action(0.0, 0.0, 0.0, 50.0, 0.0)
_IN_VIEW = 0.002  # of the picture
_NEAR_RING = 1.0  # metres


@dataclass(frozen=True)
class Teacher(PrivilegedNavigator):
    """The defaults were chosen on training scenes, for navigation error and segmentation similarity."""

    margin: float = 0.25  # of the ring, beyond the scene's corner
    height: float = 1.2  # of the ring, above the scene's top
    aim: float = 0.4  # how far up the scene the camera looks
    orbit: float = 50.0  # degrees around the ring in one move
    moves: int = 4  # from the first sight of the objects to the stop

    def steer(self, flights: Sequence[Flight]) -> list[Action]:
        return [
            self.advise(flight.task.scene, flight.episode, len(flight.episode.poses) - 1)
            for flight in flights
        ]

    def advise(self, scene: Scene, episode: Episode, view: int) -> Action:
        """What to do at one view of an episode, whoever flew it."""
        in_view = [sum(areas) >= _IN_VIEW * episode.size**2 for areas in episode.areas[: view + 1]]
        if not any(in_view):
            return SEARCH
        pose, (x, y, _) = episode.poses[view], scene.centre
        pose = pose._replace(
            x=pose.x - x, y=pose.y - y
        )  # actions are relative, so it plans around the origin
        reach_x, reach_y, top = scene.extents
        radius, level = math.hypot(reach_x, reach_y) + self.margin, top + self.height
        astray = math.hypot(math.hypot(pose.x, pose.y) - radius, pose.z - level)
        if view - in_view.index(True) >= self.moves and astray < _NEAR_RING and in_view[-1]:
            return STOP

        # Its side is where it stands, except overhead, where only the heading tells sides apart.
        overhead = math.hypot(pose.x, pose.y) < CELL_SIZE / 2
        side = math.radians(pose.heading + 180) if overhead else math.atan2(pose.y, pose.x)
        side += math.radians(self.orbit) * float(np.clip(2 - astray / _NEAR_RING, 0, 1))
        goal = Pose(radius * math.cos(side), radius * math.sin(side), level, 0.0, 0.0)
        forward, left, up = np.clip(action_between(pose, goal)[:3], -MAX_MOVE, MAX_MOVE)
        cos, sin = math.cos(math.radians(pose.heading)), math.sin(math.radians(pose.heading))
        arrival = (pose.x + forward * cos - left * sin, pose.y + forward * sin + left * cos, pose.z + up)
        action = action_between(pose, look_at(arrival, (0, 0, self.aim * top), pose.heading))
        # A move that the grid would round away, or a turn too small to see, is none.
        least = (CELL_SIZE / 4,) * 3 + (1.0, 1.0)
        return Action(
            *(
                float(value) if abs(value) >= floor else 0.0
                for value, floor in zip(action, least, strict=True)
            )
        )
