"""Flying and captioning one batch of a split's episodes, in this process or another."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.dataset import SceneRecord, read_scenes, read_vocabulary
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.flight import begin_flights
from datasets_etcap.simulator.starts import evaluation_start
from datasets_etcap.worlds import ROOMS, WorldKind, world_named
from explore_and_tell.agents.baselines import baseline
from explore_and_tell.agents.custom import find_agent
from explore_and_tell.agents.interfaces import (
    AnyNavigator,
    Captioner,
    MiscountError,
    Observation,
    asked_sensors,
    describe_flights,
)
from explore_and_tell.checkpoint import is_open, load_cabot, load_rooms_model
from explore_and_tell.evaluation.failures import Attempt, Referee, cause_in_words
from explore_and_tell.evaluation.provenance import sensors_of
from explore_and_tell.evaluation.selection import EpisodeKey
from explore_and_tell.evaluation.settings import CURVE_VIEWS, Settings
from explore_and_tell.runner import fly

if TYPE_CHECKING:
    from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent
    from explore_and_tell.agents.rooms import RoomsAgent
    from explore_and_tell.agents.vlm.agent import VlmAgent


class Outcome(NamedTuple):
    """An episode before it is scored, in plain JSON values."""

    poses: Sequence[Sequence[float]]
    actions: Sequence[Sequence[float]]
    areas: list[dict[str, int]]  # per view, the pixels of each category
    paragraphs: list[str]  # the last is the whole flight's; for the upper bound there is one per view
    failure: str | None = None  # when and how the user's agent failed
    exchanges: Sequence[dict[str, Any]] = ()  # a vision-language model's prompts and replies
    curve: Sequence[str] = ()  # in rooms: the paragraphs after CURVE_VIEWS
    seen: Sequence[bool] = ()  # for each object


def open_split(settings: Settings) -> Sequence[SceneRecord]:
    return read_scenes(
        settings.data, settings.split, AssetLibrary(settings.assets) if settings.assets else None
    )


class Worker:
    """Holds only its settings until it is first called, so it is cheap to send to another process."""

    def __init__(self, settings: Settings, replies: Path | None = None) -> None:
        self.settings, self.replies = settings, replies

    def __call__(self, keys: Sequence[EpisodeKey]) -> list[Outcome]:
        records = {scene: self._records[scene] for scene in {key.scene for key in keys}}
        attempts = [self._attempt(records[key.scene], key.trajectory) for key in keys]
        # Loaded first, so that a captioner which cannot be loaded costs no flights.
        captioner = None if self.settings.captioner == "reference" else self._captioner
        self._fly(attempts)
        # The blind baseline's paragraphs are for other episodes.
        flown = [each for each in attempts if not each.failure or self.settings.captioner == "blind"]
        if captioner is not None and flown:
            for batch in [[each] for each in flown] if self.settings.upper_bound else [flown]:
                self._caption(batch)
        return [
            Outcome(
                each.episode.poses,
                each.episode.actions,
                each.episode.category_areas(each.task.scene),
                each.paragraphs,
                each.failure,
                each.exchanges,
                each.curve,
                each.episode.seen_objects,
            )
            for each in attempts
        ]

    def _attempt(self, record: SceneRecord, index: int) -> Attempt:
        assert record.scene is not None, "checked before any batch is run"
        trajectory = record.trajectories[index]
        rng = np.random.default_rng(zlib.crc32(f"{record.scene_id}/{trajectory.trajectory_id}".encode()))
        start = evaluation_start(
            trajectory.poses[0], self.settings.rules, self.settings.start, rng, record.scene.centre
        )
        name = f"scene {record.scene_id}, trajectory {trajectory.trajectory_id}"
        return Attempt(name, self._world.task(record.scene, start, trajectory.poses, self._sensors))

    def _fly(self, attempts: list[Attempt]) -> None:
        settings, navigator = self.settings, self._navigator
        flights = begin_flights([each.task for each in attempts], settings.rules, settings.renderer)
        for attempt, flight in zip(attempts, flights, strict=True):
            attempt.episode = flight.episode

        def on_failure(slots: list[int], error: Exception) -> None:
            if settings.navigator not in settings.own_agents:
                raise error
            referee = Referee(settings.navigator, navigator, _at_step, settings.keep_going)
            referee.blame([attempts[slot] for slot in slots], error, self._fly)

        for _ in fly(flights, navigator, on_failure):
            pass
        self._collect_exchanges(attempts)

    def _caption(self, attempts: list[Attempt]) -> None:
        """For the upper bound, it is given one attempt, and describes that after each view."""
        settings = self.settings
        asked = asked_sensors(self._captioner)
        flights = [Observation.of(slot, each.task, each.episode, asked) for slot, each in enumerate(attempts)]
        try:
            if settings.upper_bound:
                attempts[0].paragraphs = self._describe_after_each_view(flights[0])
                attempts = attempts * len(attempts[0].paragraphs)
            else:
                for attempt, paragraph in zip(attempts, self._describe(flights), strict=True):
                    attempt.paragraphs, attempt.curve = [paragraph], []
                for views in CURVE_VIEWS if settings.has_curve else ():
                    self._describe_so_far(attempts, flights, views)
        except Exception as error:
            if settings.captioner not in settings.own_agents:
                raise
            referee = Referee(settings.captioner, self._captioner, _in_describing, settings.keep_going)
            referee.blame(attempts, error, self._caption)
        self._collect_exchanges(attempts)

    def _describe_so_far(self, attempts: list[Attempt], flights: list[Observation], views: int) -> None:
        """A flight that had ended by then has said all that it will."""
        longer = [flight.first(views) for flight in flights if len(flight.pictures) > views]
        said = dict(
            zip((flight.slot for flight in longer), self._describe(longer) if longer else (), strict=True)
        )
        for slot, attempt in enumerate(attempts):
            attempt.curve.append(said.get(slot, attempt.paragraphs[-1]))

    def _describe_after_each_view(self, flight: Observation) -> list[str]:
        ends = range(1, len(flight.pictures) + 1)
        if self.settings.captioner == "cabot" and self._world != ROOMS:  # it can look at each picture once
            perceived = self._cabot[1].perceive(flight.pictures)
            return self._cabot[1].write([perceived[:end] for end in ends])
        return self._describe([flight.first(end) for end in ends])

    def _describe(self, flights: list[Observation]) -> list[str]:
        answer = describe_flights(self._captioner, flights)
        if not isinstance(answer, list | tuple) or len(answer) != len(flights):
            raise MiscountError(
                f"describe must return a list of {len(flights)} paragraphs, not {answer!r:.60}"
            )
        for paragraph in answer:
            if not isinstance(paragraph, str):
                raise InputError(f"a paragraph must be text, not {paragraph!r:.60}")
        return list(answer)

    def _collect_exchanges(self, attempts: list[Attempt]) -> None:
        if self.settings.vlm:
            for slot, exchanges in sorted(self._vlm.take_exchanges().items()):
                attempts[slot].exchanges += exchanges

    @cached_property
    def _world(self) -> WorldKind:
        return world_named(str(self.settings.world))

    @cached_property
    def _sensors(self) -> tuple[str, ...]:
        return sensors_of(self.settings)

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
            return self._rooms if self._world == ROOMS else self._cabot[0]
        if name == "vlm":
            return self._vlm
        return self._own_agents[name] if name in self.settings.own_agents else baseline(name, self._world)

    @cached_property
    def _captioner(self) -> Captioner:
        name = self.settings.captioner
        if name == "template":
            from explore_and_tell.agents.template import TemplateCaptioner

            return TemplateCaptioner(self._cabot[1])
        if name == "vlm":
            return self._vlm
        if name in ("cabot", "blind"):  # the blind baseline's paragraphs change scenes when they are scored
            return self._rooms if self._world == ROOMS else self._cabot[1]
        return self._own_agents[name]

    @cached_property
    def _own_agents(self) -> dict[str, Any]:
        agents = {}
        for name in self.settings.own_agents:
            kind = find_agent(name)
            try:
                agents[name] = kind(**self.settings.agent_args)
            except Exception as error:
                raise InputError(f"{name}: cannot be constructed: {cause_in_words(error, kind)}") from error
            if self._world == ROOMS and not set(asked_sensors(agents[name])) <= set(self._sensors):
                raise InputError(
                    f"{name}: must list its sensors on the class, so that the report can name them"
                )
        return agents

    @cached_property
    def _vlm(self) -> "VlmAgent":
        from explore_and_tell.agents.vlm.agent import VlmAgent

        assert self.settings.vlm is not None, "checked before any batch is run"
        return VlmAgent(self.settings.vlm, self.settings.device, self.replies)

    @cached_property
    def _rooms(self) -> "RoomsAgent":
        from explore_and_tell.agents.rooms import RoomsAgent

        self._use_one_thread()
        return RoomsAgent(load_rooms_model(self.settings.model, self.settings.device))

    def _use_one_thread(self) -> None:
        """The rounding must not depend on how many processes share the cores."""
        import torch

        if not self.settings.own_agents and not self.settings.vlm:
            torch.set_num_threads(1)

    @cached_property
    def _cabot(self) -> tuple["CabotNavigatorAgent", "CabotCaptionerAgent"]:
        from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent

        self._use_one_thread()
        settings = self.settings
        # The whole dataset's names: one scene's would give away what it holds.
        known = read_vocabulary(settings.data)["categories"] if is_open(settings.model) else ()
        model, processor = load_cabot(settings.model, settings.device, [*known, *settings.names])
        exact = model.device.type == "cpu"
        return CabotNavigatorAgent(model, processor, exact), CabotCaptionerAgent(model, processor, exact)


def _at_step(attempt: Attempt) -> str:
    return f"at step {len(attempt.episode.actions) + 1}"


def _in_describing(attempt: Attempt) -> str:
    return f"in describing, after step {len(attempt.episode.actions)}"
