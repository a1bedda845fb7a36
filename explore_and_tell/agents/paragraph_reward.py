"""A reward for flights after which a captioner tells the truth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from datasets_etcap.annotation.facts import scene_facts
from datasets_etcap.annotation.vocabulary import vocabulary
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE
from datasets_etcap.simulator.flight import Flight
from datasets_etcap.simulator.scene import Scene
from etcap_metrics import GROUNDING_METRICS, grounding_scores
from explore_and_tell.agents.interfaces import Captioner, Observation, asked_sensors, describe_flights


class ParagraphReward:
    """An environment's `final_reward`: one grounded score of the paragraph that `captioner` writes.

    The captioner gets the flight's views at `size`, however small the policy's are.
    """

    def __init__(self, captioner: Captioner, score: str = "object_f1", size: int = IMAGE_SIZE) -> None:
        if score not in GROUNDING_METRICS:
            raise InputError(f"score must be one of {', '.join(GROUNDING_METRICS)}, not {score!r}")
        self.captioner, self.score, self.size = captioner, score, size
        self._facts: WeakKeyDictionary[Scene, dict[str, Any]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        # Gymnasium copies an environment's arguments, and sends them to its processes.
        return type(self), (self.captioner, self.score, self.size)

    def __call__(self, flights: Sequence[Flight]) -> list[float]:
        paragraphs = describe_flights(
            self.captioner, [self._observation(*each) for each in enumerate(flights)]
        )
        scenes = [flight.task.scene for flight in flights]
        return [self._judge(paragraph, scene) for paragraph, scene in zip(paragraphs, scenes, strict=True)]

    def _judge(self, paragraph: str, scene: Scene) -> float:
        if scene not in self._facts:
            self._facts[scene] = scene_facts(scene)
        known = vocabulary(item.category for item in scene.objects)
        return grounding_scores([paragraph], [self._facts[scene]], known).scores[self.score]

    def _observation(self, slot: int, flight: Flight) -> Observation:
        episode = flight.episode
        if episode.size != self.size:
            views = flight.renderer.render(episode.poses, self.size, depth=bool(episode.depths))
            depths = [] if views.depth is None else list(views.depth)
            episode = replace(episode, size=self.size, pictures=list(views.rgb), depths=depths)
        return Observation.of(slot, flight.task, episode, asked_sensors(self.captioner))
