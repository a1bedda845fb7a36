"""What an agent is given and must answer. Pictures are read-only (height, width, 3) uint8 arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from datasets_etcap.simulator.world import Action

if TYPE_CHECKING:
    from datasets_etcap.simulator.flight import Flight


class Observation(NamedTuple):
    """All that reaches an ordinary navigator about one episode."""

    slot: int  # the episode's place in the batch, to key any memory by
    pictures: tuple[np.ndarray, ...]  # the start first, the present view last
    actions: tuple[Action, ...]  # as commanded, whatever came of them; one fewer than the pictures


class Navigator(ABC):
    """Steers by pictures and its own past actions."""

    def reset(self) -> None:  # noqa: B027 - only navigators with a memory need it
        """Called before each batch of episodes."""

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
