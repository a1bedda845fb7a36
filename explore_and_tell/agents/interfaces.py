"""What an agent is given and must answer. Pictures are read-only (height, width, 3) uint8 arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.world import CELL_SIZE, MAX_VIEWS, PAPER_BOUNDS, Action, Bounds

if TYPE_CHECKING:
    from datasets_etcap.simulator.episode import Task
    from datasets_etcap.simulator.flight import Flight


class AgentUnavailableError(OSError):
    """The agent can answer for no episode, as when its server is down. It ends a run, and is never scored."""


class MiscountError(InputError):
    """An agent's answer is not one item for each episode."""


def _space(bounds: Bounds) -> tuple[float, ...]:
    return tuple(round((cells - 1) * CELL_SIZE, 6) for cells in bounds.shape)


class Briefing(NamedTuple):
    """What a task declares to its navigator. It says nothing of the objects, or of where the camera is."""

    max_views: int = MAX_VIEWS  # the start included
    space: tuple[float, ...] = _space(PAPER_BOUNDS)  # the length, width and height to fly in, in metres

    @classmethod
    def of(cls, task: "Task") -> "Briefing":
        return cls(task.max_views, _space(task.scene.bounds))


class Observation(NamedTuple):
    """All that reaches an ordinary navigator about one episode."""

    slot: int  # the episode's place in the batch, to key any memory by
    pictures: tuple[np.ndarray, ...]  # the start first, the present view last
    actions: tuple[Action, ...]  # as commanded, whatever came of them; one fewer than the pictures


class Navigator(ABC):
    """Steers by pictures and its own past actions."""

    def reset(self) -> None:  # noqa: B027 - only navigators with a memory need it
        """Called before each batch of episodes."""

    def read_briefings(self, briefings: Sequence[Briefing]) -> None:  # noqa: B027 - optional too
        """Called after `reset`, with one for each slot."""

    @abstractmethod
    def select_actions(self, observations: Sequence[Observation]) -> Sequence[Sequence[float]]:
        """One (forward, left, up, turn_left, look_up) for each episode still under way; zeros stop it."""


class PrivilegedNavigator(ABC):
    """Steers with the task, the pose and the segmentation in hand: a baseline or a teacher, not an agent."""

    def reset(self) -> None:  # noqa: B027 - only navigators with a memory need it
        """Called before each batch of episodes."""

    @abstractmethod
    def steer(self, flights: Sequence["Flight"]) -> Sequence[Sequence[float]]:
        """One action for each flight still under way."""


AnyNavigator = Navigator | PrivilegedNavigator


class Captioner(ABC):
    """Writes from pictures alone."""

    @abstractmethod
    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> Sequence[str]:
        """One paragraph for each episode's pictures."""
