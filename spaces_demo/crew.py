"""The checkpoint that all visitors share: its navigators, its captioner, and the marking of its paragraphs."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from datasets_etcap.annotation import vocabulary
from datasets_etcap.simulator.episode import Episode, Task
from datasets_etcap.simulator.flight import Flight
from etcap_metrics import caption_scores, ground, grounding_scores, navigation_scores
from etcap_metrics.grounding import Mention
from explore_and_tell.agents import baselines
from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent
from explore_and_tell.agents.interfaces import AnyNavigator
from explore_and_tell.agents.joint import JointNavigator
from modeling_cabot import CabotModel, CabotProcessor
from modeling_cabot.processing_cabot import IMAGENET_MEAN, IMAGENET_STD
from spaces_demo.attention import WordAttention, attend
from spaces_demo.scenes import KnownScene

CABOT = "CaBOT"


class Pilot(NamedTuple):
    make: Callable[[], AnyNavigator]  # a navigator remembers its flight, so each flight gets its own
    note: str


@dataclass(frozen=True, eq=False)
class Report:
    """A flight as far as it was described, its paragraph, and how good both are."""

    known: KnownScene
    episode: Episode
    perceived: Tensor
    paragraph: str
    mentions: list[Mention]
    scores: dict[str, float]  # with the counts behind the grounded ones


class Crew:
    def __init__(self, model: CabotModel, processor: CabotProcessor) -> None:
        self._captioner = captioner = CabotCaptionerAgent(model, processor)
        self._writing = threading.Lock()  # a tokenizer serves one thread at a time

        def cabot() -> CabotNavigatorAgent:
            return CabotNavigatorAgent(model, processor)

        self.pilots = {CABOT: Pilot(cabot, "CaBOT steers by its pictures and its past actions alone.")}
        if captioner.lists_objects:
            self.pilots["CaBOT, early stop"] = Pilot(
                lambda: JointNavigator(cabot(), captioner),
                "CaBOT steers, and stops once new views no longer change what its captioner believes.",
            )
        self.pilots |= {
            "Oracle": Pilot(baselines.OracleNavigator, "The oracle is told the way to the best viewpoint."),
            "Rule-based": Pilot(
                baselines.RuleNavigator, "The paper's rules read the true segmentation, and never stop."
            ),
            "Random": Pilot(baselines.RandomNavigator, "It moves, turns and stops at random."),
            "Still": Pilot(baselines.StillNavigator, "It stays where it starts."),
        }

    def report(self, known: KnownScene, flight: Flight) -> tuple[Report, Report]:
        """On the flight so far, and on its first view alone."""
        episodes = [_cut(flight.episode, views) for views in (len(flight.episode.poses), 1)]
        perceived = self._captioner.perceive(flight.episode.pictures)
        features = [perceived, perceived[:1]]
        with self._writing:
            paragraphs = self._captioner.write(features)
        whole, first = (
            _mark(known, flight.task, *each) for each in zip(episodes, features, paragraphs, strict=True)
        )
        return whole, first

    def explain(self, report: Report) -> WordAttention:
        with self._writing:
            return attend(self._captioner, report.perceived, report.paragraph)

    def caption(self, pictures: Sequence[np.ndarray]) -> WordAttention:
        """A paragraph for pictures of which no truth is known."""
        perceived = self._captioner.perceive(pictures)
        with self._writing:
            return attend(self._captioner, perceived, self._captioner.write([perceived])[0])

    def as_seen(self, picture: np.ndarray) -> np.ndarray:
        """A picture padded and scaled as the captioner gets it, so that its boxes fit."""
        pixels = self._captioner.processor(images=picture)["pixel_values"][0, 0].movedim(0, -1).numpy()
        return (255 * (pixels * IMAGENET_STD + IMAGENET_MEAN)).round().astype(np.uint8)


def _cut(episode: Episode, views: int) -> Episode:
    """A copy of the first views, which stays as it is when the flight goes on."""
    return replace(
        episode,
        poses=episode.poses[:views],
        actions=episode.actions[:views],
        pictures=episode.pictures[:views],
        areas=episode.areas[:views],
    )


def _mark(known: KnownScene, task: Task, episode: Episode, perceived: Tensor, paragraph: str) -> Report:
    truth = known.annotation
    words = vocabulary(item.category for item in known.scene.objects)
    row = {
        "positions": episode.poses,
        "areas": episode.category_areas(known.scene),
        "good_positions": truth.good_viewpoints,
        "good_areas": truth.good_areas,
        "oracle_views": len(task.oracle_poses),
    }
    scores = (
        grounding_scores([paragraph], [truth.facts], words).samples[0]
        | caption_scores([paragraph], [truth.captions], metrics=["rouge_l"]).scores
        | navigation_scores([row], ["ne", "ss"]).scores
    )
    return Report(
        known, episode, perceived, paragraph, ground(paragraph, truth.facts, words).mentions, scores
    )
