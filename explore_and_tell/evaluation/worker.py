"""Flying and captioning one batch of a split's episodes, in this process or another."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.dataset import SceneRecord, read_scenes, read_vocabulary
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.episode import Episode, Task
from datasets_etcap.simulator.starts import evaluation_start
from explore_and_tell.agents import baselines
from explore_and_tell.agents.custom import find_agent
from explore_and_tell.agents.interfaces import AnyNavigator, Captioner
from explore_and_tell.checkpoint import is_open, load_cabot
from explore_and_tell.evaluation.selection import EpisodeKey
from explore_and_tell.evaluation.settings import Settings
from explore_and_tell.runner import run_episodes

if TYPE_CHECKING:
    from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent

_BASELINES: dict[str, type[AnyNavigator]] = {
    "oracle": baselines.OracleNavigator,
    "rule": baselines.RuleNavigator,
    "random": baselines.RandomNavigator,
    "still": baselines.StillNavigator,
}


class Outcome(NamedTuple):
    """An episode before it is scored, in plain JSON values."""

    poses: Sequence[Sequence[float]]
    actions: Sequence[Sequence[float]]
    areas: list[dict[str, int]]  # per view, the pixels of each category
    paragraphs: list[str]  # the last is the whole flight's; for the upper bound there is one per view


def open_split(settings: Settings) -> Sequence[SceneRecord]:
    return read_scenes(
        settings.data, settings.split, AssetLibrary(settings.assets) if settings.assets else None
    )


class Worker:
    """Holds only its settings until it is first called, so it is cheap to send to another process."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def __call__(self, keys: Sequence[EpisodeKey]) -> list[Outcome]:
        records = {scene: self._records[scene] for scene in {key.scene for key in keys}}
        tasks = [self._set_task(records[key.scene], key.trajectory) for key in keys]
        episodes = run_episodes(tasks, self._navigator, self.settings.rules, self.settings.renderer)
        return [
            Outcome(episode.poses, episode.actions, episode.category_areas(task.scene), paragraphs)
            for task, episode, paragraphs in zip(tasks, episodes, self._caption(episodes), strict=True)
        ]

    def _set_task(self, record: SceneRecord, index: int) -> Task:
        assert record.scene is not None, "checked before any batch is run"
        trajectory = record.trajectories[index]
        rng = np.random.default_rng(zlib.crc32(f"{record.scene_id}/{trajectory.trajectory_id}".encode()))
        start = evaluation_start(
            trajectory.poses[0], self.settings.rules, self.settings.start, rng, record.scene.centre
        )
        return Task(record.scene, start, trajectory.poses)

    def _caption(self, episodes: list[Episode]) -> list[list[str]]:
        if self.settings.captioner == "reference":
            return [[] for _ in episodes]
        if self.settings.upper_bound:
            return [self._describe_after_each_view(episode.pictures) for episode in episodes]
        return [[paragraph] for paragraph in self._describe([episode.pictures for episode in episodes])]

    def _describe_after_each_view(self, pictures: list[np.ndarray]) -> list[str]:
        ends = range(1, len(pictures) + 1)
        if self.settings.captioner == "cabot":  # it can look at each picture once
            perceived = self._cabot[1].perceive(pictures)
            return self._cabot[1].write([perceived[:end] for end in ends])
        return self._describe([pictures[:end] for end in ends])

    def _describe(self, flights: list[list[np.ndarray]]) -> list[str]:
        answer = self._captioner.describe(flights)
        if not isinstance(answer, list | tuple) or [isinstance(text, str) for text in answer] != [True] * len(
            flights
        ):
            raise InputError(
                f"{self.settings.captioner}: describe must return a list of {len(flights)} paragraphs, "
                f"not {answer!r:.60}"
            )
        return list(answer)

    @cached_property
    def _records(self) -> Sequence[SceneRecord]:
        return open_split(self.settings)

    @cached_property
    def _navigator(self) -> AnyNavigator:
        name = self.settings.navigator
        if name == "joint":
            from explore_and_tell.agents.joint import JointNavigator

            return JointNavigator(*self._cabot, self.settings.patience)
        if name == "cabot":
            return self._cabot[0]
        return _BASELINES[name]() if name in _BASELINES else self._own_agents[name]

    @cached_property
    def _captioner(self) -> Captioner:
        name = self.settings.captioner
        if name == "template":
            from explore_and_tell.agents.template import TemplateCaptioner

            return TemplateCaptioner(self._cabot[1])
        # The blind baseline's paragraphs change scenes when they are scored.
        return self._cabot[1] if name in ("cabot", "blind") else self._own_agents[name]

    @cached_property
    def _own_agents(self) -> dict[str, Any]:
        return {name: find_agent(name)() for name in self.settings.own_agents}

    @cached_property
    def _cabot(self) -> tuple["CabotNavigatorAgent", "CabotCaptionerAgent"]:
        import torch

        from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent

        if not self.settings.own_agents:
            torch.set_num_threads(1)  # the rounding must not depend on how many processes share the cores
        settings = self.settings
        # The whole dataset's names: one scene's would give away what it holds.
        known = read_vocabulary(settings.data)["categories"] if is_open(settings.model) else ()
        model, processor = load_cabot(settings.model, settings.device, [*known, *settings.names])
        exact = model.device.type == "cpu"
        return CabotNavigatorAgent(model, processor, exact), CabotCaptionerAgent(model, processor, exact)
