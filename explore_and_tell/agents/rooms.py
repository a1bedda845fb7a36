"""CaBOT for rooms as an agent: a navigator and a captioner with one memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datasets_etcap.errors import InputError
from explore_and_tell.agents.interfaces import Captioner, Navigator, Observation
from modeling_cabot import CabotRooms, RoomMemory


class _Remembered(NamedTuple):
    memory: RoomMemory
    pictures: list[np.ndarray]
    paragraphs: list[str]  # after each of them


class RoomsAgent(Navigator, Captioner):
    """Each picture is read by itself, so an episode is the same in any batch. It describes anyone's flight."""

    sensors = ("odometry",)

    def __init__(self, model: CabotRooms) -> None:
        self.model = model
        self.reset()

    def reset(self) -> None:
        self._flights: dict[int, _Remembered] = {}

    def select_actions(self, observations: Sequence[Observation]) -> list[tuple[float, ...]]:
        return [self.model.choose_action(self.memory_of(observation)) for observation in observations]

    def describe_flights(self, flights: Sequence[Observation]) -> list[str]:
        return [self._recall(flight).paragraphs[len(flight.pictures) - 1] for flight in flights]

    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> list[str]:
        raise InputError("CaBOT for rooms needs each picture's odometry too: call describe_flights")

    def memory_of(self, observation: Observation) -> RoomMemory:
        """What it remembers after the observation's last view."""
        if len(self._recall(observation).pictures) > len(observation.pictures):
            del self._flights[observation.slot]
        return self._recall(observation).memory

    def _recall(self, observation: Observation) -> _Remembered:
        """What it has of the slot, brought up to date; or begun afresh, if that was another flight."""
        pictures = observation.pictures
        if len(observation.odometry) != len(pictures):
            raise InputError("CaBOT for rooms needs odometry, which only the tasks of rooms declare")
        known = self._flights.get(observation.slot)
        if known is None or any(old is not new for old, new in zip(known.pictures, pictures, strict=False)):
            known = self._flights[observation.slot] = _Remembered(self.model.new_memory(), [], [])
        for view in range(len(known.pictures), len(pictures)):
            action = observation.actions[view - 1] if view else None
            self.model.remember(known.memory, pictures[view], observation.odometry[view], action)
            known.pictures.append(pictures[view])
            known.paragraphs.append(self.model.describe(known.memory))
        return known
