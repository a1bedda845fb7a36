"""A flight that shows every object well in few views, planned with the scene in hand."""

from dataclasses import dataclass

import numpy as np

from datasets_etcap.annotation.planner import Trajectory
from datasets_etcap.annotation.routes import UNREACHABLE, Routes
from datasets_etcap.simulator.movement import move
from datasets_etcap.simulator.world import (
    STOP,
    Action,
    Pose,
    action_between,
    cell_position,
    look_at,
    nearest_cell,
)
from datasets_etcap.worlds.sight import Sight

_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class TourPlanner:
    """It flies to the close view that adds most for each move, until every object has had its due."""

    small_share: float = 0.007  # of the picture: a small object that covers this much has had a full look
    furniture_share: float = 0.03
    looks: float = 1.25  # full looks that each object is due; one view gives one at most
    candidates: int = 8  # close views of each object to choose among
    filled: float = 0.25  # of the picture's width, by an object in a close view
    haste: float = 3.0  # the power of the moves that a view's gain is divided by

    def tour(self, sight: Sight, start: Pose, max_views: int) -> Trajectory:
        scene, routes = sight.scene, Routes(sight.occupancy)
        views = sight.close_views(self.candidates, filled=self.filled)
        wanted = np.array(
            [self.furniture_share if item.is_furniture else self.small_share for item in scene.objects]
        )
        wanted = np.minimum(wanted, 0.8 * views.shares.max(axis=0)) + 1e-9
        merits = np.minimum(views.shares / wanted, 1) ** 2
        cells = [nearest_cell(pose.position, scene.bounds) for pose in views.poses]
        numbers, poses, actions = routes.numbers(np.array(cells)), [start], list[Action]()
        due = np.full(len(wanted), self.looks) - np.minimum(sight.shares(poses)[0] / wanted, 1) ** 2
        while True:
            moves = routes.moves_from(nearest_cell(poses[-1].position, scene.bounds))
            costs = moves[numbers].clip(1)
            # An object's first look is worth more than its next.
            gains = (np.minimum(merits, due.clip(0)) * (0.5 + due.clip(0) / self.looks)).sum(axis=1)
            gains *= (costs < UNREACHABLE) & (costs <= max_views - len(poses)) & (gains >= _LEAST_GAIN)
            if not gains.any():
                return Trajectory(poses, [*actions, STOP])
            best = int((gains / costs**self.haste).argmax())
            on_the_way = routes.way_to(cells[best], moves)[:-1]
            aims = [look_at(cell_position(cell), views.targets[best]) for cell in on_the_way]
            for aim in (*aims, views.poses[best]):
                if not (action := action_between(poses[-1], aim)).is_stop:
                    actions.append(action)
                    poses.append(move(poses[-1], action, "physical", sight.occupancy))
                    due -= np.minimum(sight.shares(poses[-1:])[0] / wanted, 1) ** 2
            merits[best] = 0
