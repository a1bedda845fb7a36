"""The agent: it turns views into questions, and replies into moves and paragraphs."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from string import Template
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from datasets_etcap.simulator.moves import MOVES
from datasets_etcap.simulator.world import STOP, Action, Pose
from explore_and_tell.agents.interfaces import Briefing, Captioner, Navigator, Observation
from explore_and_tell.agents.vlm.chat import Chat, Question, RememberingChat, Reply
from explore_and_tell.agents.vlm.prompts import read_prompts
from explore_and_tell.agents.vlm.replies import read_move, read_paragraph
from explore_and_tell.agents.vlm.settings import VlmSettings
from explore_and_tell.wording import action_in_words

Answer = TypeVar("Answer")
_ACTIONS = {move.name: move.action for move in MOVES}
_NAMES = {move.action: move.name for move in MOVES}


class VlmAgent(Navigator, Captioner):
    """An invalid reply gets one more try. A second ends that flight, or leaves its paragraph short or empty.

    `replies` is a folder in which to keep what has been paid for, for a run that may be resumed.
    """

    def __init__(self, settings: VlmSettings | str, device: str = "cpu", replies: Path | None = None) -> None:
        self.settings = VlmSettings(settings) if isinstance(settings, str) else settings
        self._prompts = {name: Template(text) for name, text in read_prompts(self.settings.prompts).items()}
        chat = _open_chat(self.settings, device)
        self._chat = RememberingChat(chat, replies) if replies else chat
        self._briefings: dict[int, Briefing] = {}
        self._exchanges: dict[int, list[dict[str, Any]]] = {}

    def read_briefings(self, briefings: Sequence[Briefing]) -> None:
        self._briefings = dict(enumerate(briefings))

    def select_actions(self, observations: Sequence[Observation]) -> list[Action]:
        return self._for_each(lambda place: self._choose(observations[place]), len(observations))

    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> list[str]:
        return self._for_each(lambda place: self._write(place, episodes[place]), len(episodes))

    def describe_flights(self, flights: Sequence[Observation]) -> list[str]:
        def write(place: int) -> str:
            flight = flights[place]
            return self._write(
                flight.slot, flight.pictures, "room_paragraph" if flight.odometry else "paragraph"
            )

        return self._for_each(write, len(flights))

    def take_exchanges(self) -> dict[int, list[dict[str, Any]]]:
        """Each prompt and reply since the last call, by the episode's place in its batch."""
        exchanges, self._exchanges = self._exchanges, {}
        return exchanges

    def _choose(self, observation: Observation) -> Action:
        briefing, count = self._briefings.get(observation.slot, Briefing()), len(observation.pictures)
        history = (_NAMES.get(action) or action_in_words(action) for action in observation.actions)
        facts = {
            "moves": "\n".join(f"- {move.name}: {move.meaning}" for move in MOVES),
            "names": ", ".join(_ACTIONS),
            "history": ", ".join(history) or "none",
            "views": count,
            "max_views": briefing.max_views,
            "space": "{:g} by {:g} m, and {:g} m of height".format(*briefing.space),
            "odometry": _odometry_in_words(observation.odometry[-1]) if observation.odometry else "unknown",
        }
        views = list(range(count))[-self.settings.max_pictures :]
        reply = self._ask(
            observation.slot,
            "room_move" if observation.odometry else "move",
            facts,
            observation.pictures,
            views,
            lambda each: read_move(each, _ACTIONS),
        )
        return _ACTIONS.get(read_move(reply, _ACTIONS) or "", STOP)

    def _write(self, slot: int, pictures: Sequence[np.ndarray], prompt: str = "paragraph") -> str:
        spread = np.linspace(len(pictures) - 1, 0, self.settings.max_pictures)  # one alone is the last
        views = sorted(set(spread.round().astype(int).tolist()))
        reply = self._ask(
            slot, prompt, {}, pictures, views, lambda each: not each.cut_off and read_paragraph(each)
        )
        return read_paragraph(reply)

    def _ask(
        self,
        slot: int,
        name: str,
        facts: dict[str, Any],
        pictures: Sequence[np.ndarray],
        views: list[int],
        is_valid: Callable[[Reply], object],
    ) -> Reply:
        """The first valid reply of two tries, or else the second."""
        purpose = name.removeprefix("room_")
        shown = [Image.fromarray(pictures[view]) for view in views]
        for picture in shown:
            picture.thumbnail((self.settings.picture_size, self.settings.picture_size))
        moves = list(_ACTIONS) if purpose == "move" and self.settings.structured else []
        prompt, reminder = (self._prompts[each].substitute(facts) for each in (name, f"{purpose}_again"))
        for text in (prompt, f"{prompt}\n{reminder}"):
            reply = self._chat.ask(Question(shown, text, moves))
            valid = bool(is_valid(reply))
            self._exchanges.setdefault(slot, []).append(
                {
                    "purpose": purpose,
                    "views": views,
                    "prompt": text,
                    "reply": reply.text,
                    "valid": valid,
                    "cut_off": reply.cut_off,
                    "prompt_tokens": reply.prompt_tokens,
                    "completion_tokens": reply.completion_tokens,
                }
            )
            if valid:
                break
        return reply

    def _for_each(self, answer: Callable[[int], Answer], count: int) -> list[Answer]:
        threads = min(self._chat.concurrency, count)
        if threads <= 1:
            return list(map(answer, range(count)))
        # Unlike an executor, this pool lets the first error or Ctrl-C out without waiting for other requests.
        with ThreadPool(threads) as pool:
            answers = dict(pool.imap_unordered(lambda place: (place, answer(place)), range(count)))
        return [answers[place] for place in range(count)]


def _odometry_in_words(pose: Pose) -> str:
    turned = (pose.heading + 180) % 360 - 180
    return (
        f"{pose.x:.1f} m ahead of your start, {pose.y:.1f} m to its left and {pose.z:.1f} m above it, "
        f"turned {turned:.0f} degrees to the left and tilted {pose.elevation:.0f} degrees up"
    )


def _open_chat(settings: VlmSettings, device: str) -> Chat:
    if settings.url:
        from explore_and_tell.agents.vlm.server import ServerChat

        return ServerChat(settings)
    from explore_and_tell.agents.vlm.local import LocalChat

    return LocalChat(settings, device)
