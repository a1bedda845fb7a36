"""What an agent is given and must answer. Pictures are read-only (height, width, 3) uint8 arrays."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.world import CELL_SIZE, MAX_VIEWS, PAPER_BOUNDS, Action, Bounds, Pose, odometry

if TYPE_CHECKING:
    from datasets_etcap.simulator.episode import Episode, Task
    from datasets_etcap.simulator.flight import Flight


class AgentUnavailableError(OSError):
    """The agent can answer for no episode, as when its server is down. It ends a run, and is never scored."""


class MiscountError(InputError):
    """An agent's answer is not one item for each episode."""


_LARGEST_ROOM = (10.0, 10.0, 2.0)


def _space(bounds: Bounds) -> tuple[float, ...]:
    return tuple(round((cells - 1) * CELL_SIZE, 6) for cells in bounds.shape)


class Briefing(NamedTuple):
    """What a task declares to its navigator. It says nothing of the objects, or of where the camera is."""

    max_views: int = MAX_VIEWS  # the start included
    space: tuple[float, ...] = _space(PAPER_BOUNDS)  # the length, width and height to fly in, in metres

    @classmethod
    def of(cls, task: "Task") -> "Briefing":
        # A room's own size would tell the agent when it has seen it all.
        return cls(
            task.max_views, _space(task.scene.bounds) if task.scene.interior is None else _LARGEST_ROOM
        )


class _ReleasedFields(NamedTuple):
    slot: int  # the episode's place in the batch, to key any memory by
    pictures: tuple[np.ndarray, ...]  # the start first, the present view last
    actions: tuple[Action, ...]  # as commanded, whatever came of them; one fewer than the pictures


class Observation(_ReleasedFields):
    """All that reaches an ordinary agent about one episode.

    It unpacks as three values. The sensors have one reading for each picture, or none if the task lacks them.
    """

    odometry: tuple[Pose, ...] = ()  # from the start, whose heading is +x; elevation is from the level
    depths: tuple[np.ndarray, ...] = ()  # (height, width) float32: metres along the camera's axis

    @classmethod
    def of(cls, slot: int, task: "Task", episode: "Episode", asked: Collection[str] = ()) -> "Observation":
        """Depth reaches only an agent that `asked`, though its partner may have."""
        observation = cls(slot, tuple(episode.pictures), tuple(episode.actions[: len(episode.pictures) - 1]))
        if "odometry" in task.sensors:
            observation.odometry = tuple(odometry(episode.poses[0], pose) for pose in episode.poses)
        if "depth" in asked:
            observation.depths = tuple(episode.depths)
        return observation

    def first(self, views: int) -> "Observation":
        """As it was after so many views."""
        earlier = Observation(self.slot, self.pictures[:views], self.actions[: views - 1])
        earlier.odometry, earlier.depths = self.odometry[:views], self.depths[:views]
        return earlier


def asked_sensors(agent: object) -> tuple[str, ...]:
    """Of an agent or its class. Older agents may have an attribute of this name for something else."""
    asked = getattr(agent, "sensors", ())
    names = (
        [asked]
        if isinstance(asked, str)
        else asked
        if isinstance(asked, tuple | list | set | frozenset)
        else ()
    )
    return tuple(name for name in names if isinstance(name, str))


class Navigator(ABC):
    """Steers by pictures, its own past actions, and the sensors that its task declares."""

    sensors: Collection[str] = ()  # what it asks for: rooms give "depth" only on request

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
    """Writes from pictures. One that needs the sensors too overrides `describe_flights`."""

    sensors: Collection[str] = ()  # as a navigator's

    @abstractmethod
    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> Sequence[str]:
        """One paragraph for each episode's pictures."""

    def describe_flights(self, flights: Sequence[Observation]) -> Sequence[str]:
        return self.describe([list(flight.pictures) for flight in flights])


def describe_flights(captioner: Captioner, flights: Sequence[Observation]) -> Sequence[str]:
    """Also for an object that has `describe`, and is no `Captioner`."""
    return getattr(type(captioner), "describe_flights", Captioner.describe_flights)(captioner, flights)
