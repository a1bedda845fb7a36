"""CaBOT for rooms as an agent: a navigator and a captioner with one memory."""

from collections.abc import Sequence

import numpy as np

from datasets_etcap.errors import InputError
from explore_and_tell.agents.interfaces import Captioner, Navigator, Observation
from modeling_cabot import CabotRooms, RoomMemory


class RoomsAgent(Navigator, Captioner):
    """Each picture is read by itself, so an episode is the same in any batch. It describes anyone's flight."""

    sensors = ("odometry",)

    def __init__(self, model: CabotRooms) -> None:
        self.model = model
        self.reset()

    def reset(self) -> None:
        self._memories: dict[int, tuple[tuple[np.ndarray, ...], RoomMemory]] = {}

    def select_actions(self, observations: Sequence[Observation]) -> list[tuple[float, ...]]:
        return [self.model.choose_action(self.memory_of(observation)) for observation in observations]

    def describe_flights(self, flights: Sequence[Observation]) -> list[str]:
        return [self.model.describe(self.memory_of(flight)) for flight in flights]

    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> list[str]:
        raise InputError("CaBOT for rooms needs each picture's odometry too: call describe_flights")

    def memory_of(self, observation: Observation) -> RoomMemory:
        """The slot's memory, brought up to date; or a new one, if that was of another flight."""
        pictures = observation.pictures
        if len(observation.odometry) != len(pictures):
            raise InputError("CaBOT for rooms needs odometry, which only the tasks of rooms declare")
        known, memory = self._memories.get(observation.slot) or ((), self.model.new_memory())
        if len(known) > len(pictures) or any(
            old is not new for old, new in zip(known, pictures, strict=False)
        ):
            memory = self.model.new_memory()
        for view in range(len(memory.poses), len(pictures)):
            action = observation.actions[view - 1] if view else None
            self.model.remember(memory, pictures[view], observation.odometry[view], action)
        self._memories[observation.slot] = pictures, memory
        return memory
