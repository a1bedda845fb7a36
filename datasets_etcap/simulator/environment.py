"""The Gymnasium environment `ETCap-v0`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from datasets_etcap.assets.library import AssetLibrary, Pool
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.compose import random_scene
from datasets_etcap.simulator.movement import Rules, as_action, as_pose, check_rules, move
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.rendering import open_renderer, visible_areas
from datasets_etcap.simulator.rendering.views import check_cameras
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.scene_file import load_scene
from datasets_etcap.simulator.starts import Start, check_start, evaluation_start, random_start
from datasets_etcap.simulator.world import MAX_MOVE, MAX_VIEWS, Action, Pose

WELL_SEEN_SHARE = 0.01  # of the picture
MOVE_COST = 0.01


class Progress(NamedTuple):
    """The episode so far, which a reward may read and the agent may not."""

    scene: Scene
    poses: tuple[Pose, ...]  # one for each view, the start included
    actions: tuple[Action, ...]  # the one being rewarded is last; a stop adds no view
    shares: np.ndarray  # (views, objects): the share of each picture that each object covers


def coverage_reward(progress: Progress) -> float:
    """What the newest view adds to coverage, less 0.01 for the move. Stopping earns nothing.

    Coverage is the mean over objects of their best share of a picture so far, where 1% counts as fully seen.
    """
    if progress.actions[-1].is_stop:
        return 0.0
    seen = np.minimum(progress.shares / WELL_SEEN_SHARE, 1.0)
    return float(seen.max(axis=0).mean() - seen[:-1].max(axis=0).mean()) - MOVE_COST


class ETCapEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Fly a camera around a cluttered scene, seeing only its pictures.

    | Action | Meaning              | Range           |
    | ------ | -------------------- | --------------- |
    | 0-2    | forward, left and up | -1.6 to 1.6 m   |
    | 3      | turn left            | -180° to 180°   |
    | 4      | look up              | -180° to 180°   |

    | Observation | Shape           | Type  |
    | ----------- | --------------- | ----- |
    | RGB picture | (size, size, 3) | uint8 |

    Five zeros terminate the episode, and the 13th view truncates it. `info` is empty: the pose and what
    is in view reach only `reward`. Each reset draws a new scene, unless `scene` fixes one; its `options`
    may give a `scene` and a start `pose` for that episode.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(
        self,
        scene: Scene | str | Path | None = None,
        assets: Sequence[str | Path] | str | Path = "builtin",
        pool: Pool = "train",
        rules: Rules = "physical",
        start: Start = "centred",
        renderer: str = "fast",
        size: int = IMAGE_SIZE,
        reward: Callable[[Progress], float] = coverage_reward,
        render_mode: str | None = None,
    ) -> None:
        check_rules(rules)
        check_start(start)
        check_cameras([], size)
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.library = AssetLibrary([assets] if isinstance(assets, str | Path) else assets)
        self.pool, self.rules, self.start, self.size = pool, rules, start, size
        self.reward, self.render_mode = reward, render_mode
        limits = np.array([MAX_MOVE, MAX_MOVE, MAX_MOVE, 180, 180], np.float32)
        self.action_space = gymnasium.spaces.Box(-limits, limits)
        self.observation_space = gymnasium.spaces.Box(0, 255, (size, size, 3), np.uint8)
        self._renderer_name = renderer
        self._fixed_scene = self._as_scene(scene)
        self._staged_scene: Scene | None = None
        self._picture: np.ndarray | None = None
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        if unknown := set(options) - {"scene", "pose"}:
            raise InputError(f"the options of reset are 'scene' and 'pose', not {sorted(unknown)}")
        self._running = False
        rng = self.np_random
        scene = self._as_scene(options.get("scene")) or self._fixed_scene
        scene = scene or random_scene(int(rng.integers(2**63)), self.library, self.pool)
        if scene is not self._staged_scene:  # a scene that stays keeps its baked light
            self._renderer, self._occupancy = open_renderer(scene, self._renderer_name), Occupancy(scene)
            self._staged_scene = scene
        if "pose" in options:
            pose = as_pose(options["pose"])
        else:
            pose = evaluation_start(random_start(rng, self._occupancy), self.rules, self.start, rng)
        self.progress = Progress(scene, (), (), np.empty((0, len(scene.objects))))
        self._look(pose)
        self._running = True
        return self._observation(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset() first")
        step = as_action(action)
        if not step.is_stop:
            self._look(move(self.progress.poses[-1], step, self.rules, self._occupancy))
        self.progress = self.progress._replace(actions=(*self.progress.actions, step))
        truncated = len(self.progress.poses) == MAX_VIEWS
        self._running = not (step.is_stop or truncated)
        return self._observation(), float(self.reward(self.progress)), step.is_stop, truncated, {}

    def render(self) -> Any:
        return self._observation() if self.render_mode else None

    def _observation(self) -> np.ndarray:
        if self._picture is None:
            raise gymnasium.error.ResetNeeded("there is no picture yet: call reset() first")
        return self._picture.copy()

    def _look(self, pose: Pose) -> None:
        views = self._renderer.render([pose], self.size)
        scene, poses, actions, shares = self.progress
        areas = visible_areas(views.segmentation, len(scene.objects))
        self.progress = Progress(scene, (*poses, pose), actions, np.vstack([shares, areas / self.size**2]))
        self._picture = views.rgb[0]

    def _as_scene(self, scene: Scene | str | Path | None) -> Scene | None:
        return load_scene(scene, self.library) if isinstance(scene, str | Path) else scene
