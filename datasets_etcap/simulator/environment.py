"""The Gymnasium environment `ETCap-v0`: a `Flight`, with spaces and a reward."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from datasets_etcap.assets.library import AssetLibrary, Pool
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.compose import random_scene
from datasets_etcap.simulator.episode import Task, check_view_budget
from datasets_etcap.simulator.flight import Flight, begin_flights
from datasets_etcap.simulator.movement import Rules, as_pose, check_rules
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.rendering.views import check_cameras
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.scene_file import load_scene
from datasets_etcap.simulator.starts import Start, check_start, evaluation_start, random_start
from datasets_etcap.simulator.world import MAX_MOVE, MAX_VIEWS, Action, Pose

WELL_SEEN_SHARE = 0.01  # of the picture
MOVE_COST = 0.01


class FlightSoFar(NamedTuple):
    """The episode so far, which a reward may read and the agent may not."""

    scene: Scene
    poses: tuple[Pose, ...]  # one for each view, the start included
    actions: tuple[Action, ...]  # the one being rewarded is last; a stop adds no view
    shares: np.ndarray  # (views, objects): the share of each picture that each object covers


Progress = FlightSoFar  # its released name


def coverage_reward(progress: FlightSoFar) -> float:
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

    Five zeros terminate the episode, and the last of `max_views` views truncates it. `info` is empty: the pose and what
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
        reward: Callable[[FlightSoFar], float] = coverage_reward,
        render_mode: str | None = None,
        max_views: int = MAX_VIEWS,
    ) -> None:
        check_view_budget(max_views, least=2)  # an environment must allow a step
        check_rules(rules)
        check_start(start)
        check_cameras([], size)
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.library = AssetLibrary([assets] if isinstance(assets, str | Path) else assets)
        self.pool, self.rules, self.start, self.size = pool, rules, start, size
        self.reward, self.render_mode, self.max_views = reward, render_mode, max_views
        limits = np.array([MAX_MOVE, MAX_MOVE, MAX_MOVE, 180, 180], np.float32)
        self.action_space = gymnasium.spaces.Box(-limits, limits)
        self.observation_space = gymnasium.spaces.Box(0, 255, (size, size, 3), np.uint8)
        self._renderer_name = renderer
        self._fixed_scene = self._as_scene(scene)
        self._flight: Flight | None = None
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
        last = self._flight
        if "pose" in options:
            pose = as_pose(options["pose"])
        else:
            occupancy = last.occupancy if last and last.task.scene is scene else Occupancy(scene)
            pose = evaluation_start(random_start(rng, occupancy), self.rules, self.start, rng, scene.centre)
        task = Task(scene, pose, max_views=self.max_views)
        self._flight = (
            last.again(task) if last else begin_flights([task], self.rules, self._renderer_name, self.size)[0]
        )
        self._running = True
        return self._observation(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        flight = self._flight
        if flight is None or flight.done or not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset() first")
        flight.step(action)  # type: ignore[arg-type]
        stopped = flight.episode.stopped
        return (
            self._observation(),
            float(self.reward(self.progress)),
            stopped,
            flight.done and not stopped,
            {},
        )

    def render(self) -> Any:
        return self._observation() if self.render_mode else None

    @property
    def progress(self) -> FlightSoFar:
        task, episode = self._begun().task, self._begun().episode
        shares = np.array(episode.areas) / episode.size**2
        return FlightSoFar(task.scene, tuple(episode.poses), tuple(episode.actions), shares)

    def _observation(self) -> np.ndarray:
        return self._begun().episode.pictures[-1].copy()

    def _begun(self) -> Flight:
        if self._flight is None:
            raise gymnasium.error.ResetNeeded("there is no picture yet: call reset() first")
        return self._flight

    def _as_scene(self, scene: Scene | str | Path | None) -> Scene | None:
        return load_scene(scene, self.library) if isinstance(scene, str | Path) else scene
