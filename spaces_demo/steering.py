"""The keys with which a visitor flies, and the actions that they stand for."""

from collections.abc import Sequence
from typing import NamedTuple

from datasets_etcap.simulator import STOP, Action, action_between, look_at, move
from datasets_etcap.simulator.flight import Flight


class Key(NamedTuple):
    label: str
    shortcut: str  # a KeyboardEvent.code, so that the keys lie alike on every layout
    field: str  # of an Action
    sign: int


KEYS = {
    "up": Key("Rise", "KeyQ", "up", 1),
    "forward": Key("Forward", "KeyW", "forward", 1),
    "down": Key("Sink", "KeyE", "up", -1),
    "left": Key("Left", "KeyA", "left", 1),
    "back": Key("Back", "KeyS", "forward", -1),
    "right": Key("Right", "KeyD", "left", -1),
    "look_up": Key("Look up", "KeyI", "look_up", 1),
    "turn_left": Key("Turn left", "KeyJ", "turn_left", 1),
    "look_down": Key("Look down", "KeyK", "look_up", -1),
    "turn_right": Key("Turn right", "KeyL", "turn_left", -1),
}
STRIDES = {"0.4 m, 10°": (0.4, 10.0), "0.8 m, 20°": (0.8, 20.0), "1.6 m, 45°": (1.6, 45.0)}


def action_for(key: Key, stride: str, aim_at: Sequence[float] | None, flight: Flight) -> Action:
    """With `aim_at`, a move also turns to that point: one key cannot do both, as an agent can."""
    metres, degrees = STRIDES[stride]
    if key.field in ("turn_left", "look_up"):
        return STOP._replace(**{key.field: key.sign * degrees})
    action = STOP._replace(**{key.field: key.sign * metres})
    if aim_at is None:
        return action
    reached = move(flight.pose, action, flight.rules, flight.occupancy)
    aim = action_between(reached, look_at(reached.position, aim_at, heading=reached.heading))
    return action._replace(turn_left=aim.turn_left, look_up=aim.look_up)
