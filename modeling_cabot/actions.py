"""Between signed actions (forward, left, up, turn_left, look_up) and the paper's classes and magnitudes."""

from collections.abc import Sequence

import torch
from torch import Tensor

ACTION_COUNT = 5
DIRECTION_COUNT = 3  # none, then the two ways

# The sign of each action's class 1: forward, right, up, turn left, look up. Class 2 is the other way.
_FIRST_DIRECTION = (1.0, -1.0, 1.0, 1.0, 1.0)
# Exact oracle actions carry rounding dust on the axes along which they do not move.
_NEGLIGIBLE = 1e-5


def split_actions(actions: Tensor, scales: Sequence[float]) -> tuple[Tensor, Tensor]:
    """(..., 5) in metres and degrees -> direction classes, and magnitudes in [0, 1]."""
    actions = actions.float()
    moving = actions.abs() > _NEGLIGIBLE
    directions = torch.where(actions * actions.new_tensor(_FIRST_DIRECTION) > 0, 1, 2) * moving
    return directions, (actions.abs() / actions.new_tensor(scales)).clamp(max=1) * moving


def join_actions(directions: Tensor, magnitudes: Tensor, scales: Sequence[float]) -> Tensor:
    magnitudes = magnitudes.float()
    signs = magnitudes.new_tensor((0.0, 1.0, -1.0))[directions] * magnitudes.new_tensor(_FIRST_DIRECTION)
    return signs * magnitudes * magnitudes.new_tensor(scales) + 0.0  # adding zero clears "-0.0"
