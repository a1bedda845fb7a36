"""Practice flights: the teacher's, flown as unevenly as a learner would fly them."""

from collections.abc import Sequence

import numpy as np

from datasets_etcap.simulator import Action, Occupancy, Scene, random_start
from datasets_etcap.simulator.episode import Task
from datasets_etcap.simulator.flight import Flight
from explore_and_tell.agents.interfaces import PrivilegedNavigator
from explore_and_tell.agents.teacher import Teacher

_WOBBLE = np.array([0.25, 0.25, 0.25, 5.0, 4.0])  # metres and degrees


class UnsteadyTeacher(PrivilegedNavigator):
    """The teacher with noise on every move, and `blunders` of them five times as far off."""

    def __init__(self, rng: np.random.Generator, blunders: float = 0.0) -> None:
        self.rng = rng
        self.blunders = blunders

    def steer(self, flights: Sequence[Flight]) -> list[Action]:
        return [action if action.is_stop else self._shaken(action) for action in Teacher().steer(flights)]

    def _shaken(self, action: Action) -> Action:
        scale = 5 if self.rng.random() < self.blunders else self.rng.random()
        return Action(*(np.array(action) + self.rng.normal(0, scale * _WOBBLE) * np.not_equal(action, 0)))


def random_tasks(scene: Scene, rng: np.random.Generator, count: int, lost: float = 0.0) -> list[Task]:
    """Fresh starts in a scene; `lost` is the share that face a random way."""
    occupancy = Occupancy(scene)
    return [
        Task(scene, random_start(rng, occupancy, "lost" if rng.random() < lost else "centred"))
        for _ in range(count)
    ]
