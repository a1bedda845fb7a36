"""An episode under way: the camera in its scene, moved one action at a time."""

from collections.abc import Sequence

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.movement import Rules, as_action, check_rules, move
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.rendering import Renderer, open_renderer, visible_areas
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.world import MAX_VIEWS, Pose
from explore_and_tell.episode import Episode, Task


class Flight:
    """Begin one with `begin_flights`. Then `step` it by hand, pass it to `fly`, or both in turn."""

    segmentation: np.ndarray  # of the present view

    def __init__(
        self, task: Task, episode: Episode, rules: Rules, renderer: Renderer, occupancy: Occupancy
    ) -> None:
        self.task = task
        self.episode = episode
        self.rules = rules
        self.occupancy = occupancy
        self._renderer = renderer
        self._look_from(task.start)

    @property
    def pose(self) -> Pose:
        return self.episode.poses[-1]

    @property
    def done(self) -> bool:
        return self.episode.stopped or len(self.episode.poses) >= MAX_VIEWS

    def step(self, action: Sequence[float]) -> None:
        if self.done:
            raise InputError(f"the episode is over: it has stopped, or used its {MAX_VIEWS} views")
        action = as_action(action)
        if not action.is_stop:
            self._look_from(move(self.pose, action, self.rules, self.occupancy))
        self.episode.actions.append(action)

    def _look_from(self, pose: Pose) -> None:
        views = self._renderer.render([pose], size=self.episode.size)
        # A copy, so that the picture is no window onto a buffer that holds more.
        picture = views.rgb[0].copy()
        picture.flags.writeable = False
        self.segmentation = views.segmentation[0]
        self.episode.poses.append(pose)
        self.episode.pictures.append(picture)
        self.episode.areas.append(visible_areas(views.segmentation, len(self.task.scene.objects))[0].tolist())


def begin_flights(
    tasks: Sequence[Task], rules: Rules = "physical", renderer: str = "fast", size: int = IMAGE_SIZE
) -> list[Flight]:
    """A flight at the start of each task. Tasks that hold the same scene object share its renderer."""
    check_rules(rules)
    stages: dict[Scene, tuple[Renderer, Occupancy]] = {}
    for task in tasks:
        if task.scene not in stages:
            stages[task.scene] = open_renderer(task.scene, renderer), Occupancy(task.scene)
    return [Flight(task, Episode(rules, renderer, size), rules, *stages[task.scene]) for task in tasks]
