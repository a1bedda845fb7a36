"""A small set of named moves, for agents that choose where others would give five numbers."""

from typing import NamedTuple

from datasets_etcap.simulator.world import STOP, Action


class Move(NamedTuple):
    name: str
    action: Action
    meaning: str


# A move's position here is its number in the discrete action space, so the order is part of the format.
MOVES = (
    Move("stop", STOP, "end the flight"),
    Move("forward", Action(1.2, 0.0, 0.0, 0.0, 0.0), "fly 1.2 m forward, level"),
    Move("back", Action(-1.2, 0.0, 0.0, 0.0, 0.0), "fly 1.2 m backward, level"),
    Move("left", Action(0.0, 0.8, 0.0, 0.0, 0.0), "fly 0.8 m to the left"),
    Move("right", Action(0.0, -0.8, 0.0, 0.0, 0.0), "fly 0.8 m to the right"),
    Move("up", Action(0.0, 0.0, 0.8, 0.0, 0.0), "rise 0.8 m"),
    Move("down", Action(0.0, 0.0, -0.8, 0.0, 0.0), "sink 0.8 m"),
    Move("turn_left", Action(0.0, 0.0, 0.0, 30.0, 0.0), "turn 30 degrees to the left"),
    Move("turn_right", Action(0.0, 0.0, 0.0, -30.0, 0.0), "turn 30 degrees to the right"),
    Move("look_up", Action(0.0, 0.0, 0.0, 0.0, 15.0), "tilt the camera up 15 degrees"),
    Move("look_down", Action(0.0, 0.0, 0.0, 0.0, -15.0), "tilt the camera down 15 degrees"),
    # Both keep a point 2.2 m ahead in the middle of the picture.
    Move("circle_left", Action(0.5, 1.4, 0.0, -40.0, 0.0), "fly to the left around what is ahead"),
    Move("circle_right", Action(0.5, -1.4, 0.0, 40.0, 0.0), "fly to the right around what is ahead"),
)
