"""The environments' two kinds of action: five numbers, or the number of a named move."""

from typing import Any, Literal, get_args

import gymnasium
import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.moves import MOVES
from datasets_etcap.simulator.world import MAX_MOVE

ActionKind = Literal["continuous", "discrete"]


def action_space(kind: ActionKind) -> gymnasium.Space[Any]:
    if kind not in get_args(ActionKind):
        raise InputError(f"actions must be 'continuous' or 'discrete', not {kind!r}")
    if kind == "discrete":
        return gymnasium.spaces.Discrete(len(MOVES))
    limits = np.array([MAX_MOVE, MAX_MOVE, MAX_MOVE, 180, 180], np.float32)
    return gymnasium.spaces.Box(-limits, limits)


def five_numbers(action: Any, kind: ActionKind) -> Any:
    """What a flight is given for one member of the action space."""
    if kind == "continuous":
        return action
    number = np.asarray(action)
    if number.shape or number.dtype.kind not in "iu" or not 0 <= number < len(MOVES):
        raise InputError(
            f"a discrete action must be a whole number from 0 to {len(MOVES) - 1}, not {action!r:.60}"
        )
    return MOVES[int(number)].action
