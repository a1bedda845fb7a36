"""This process's place under `accelerate launch`. Started any other way, it is the only one."""

import os
from typing import Any, NamedTuple

from datasets_etcap.errors import InputError


class Place(NamedTuple):
    rank: int
    world_size: int
    on_this_machine: int  # how many of the processes


def place_in_launch() -> Place:
    """Read from the environment, because importing accelerate means importing torch."""
    defaults = {"RANK": "0", "WORLD_SIZE": "1", "LOCAL_WORLD_SIZE": "1"}
    values = {name: os.environ.get(name) or default for name, default in defaults.items()}
    if all(value.isdecimal() for value in values.values()):
        place = Place(*map(int, values.values()))
        if place.rank < place.world_size and place.on_this_machine:
            return place
    found = ", ".join(f"{name}={value}" for name, value in values.items())
    raise InputError(f"the environment does not describe a process of a launch: {found}")


def join_launch(cpu: bool) -> None:
    """Connect to the launch's other processes, and take this one's own GPU unless `cpu`."""
    from accelerate import PartialState

    PartialState(cpu=cpu)


def gather_and_leave(items: list[Any]) -> list[Any]:
    """The items of every process that has joined, once they all have got here."""
    from accelerate import PartialState
    from accelerate.utils import gather_object

    gathered = gather_object(items)
    PartialState().destroy_process_group()
    return gathered
