"""The action labels of the official annotations: moves in whole cells, angles to 0.01°."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.world import CELL_SIZE, STOP, Action, action_between, cell_position, look_at

Label = dict[str, Any]

# In the order of an action's five numbers: the key, then the words for a positive and a negative value.
_FIELDS = (
    ("fb", "forward", "backward"),
    ("rl", "left", "right"),
    ("ud", "up", "down"),
    ("yaw", "left", "right"),
    ("pitch", "up", "down"),
)


def published_labels(cells: Sequence[Sequence[int]]) -> list[Label]:
    """One label for each cell of a path along which the camera looks at the origin. The last is stop."""
    poses = []
    heading = 0.0
    for cell in cells:
        poses.append(look_at(cell_position(cell), heading=heading))
        heading = poses[-1].heading
    actions = [action_between(start, end) for start, end in itertools.pairwise(poses)]
    return [_label(action) for action in [*actions, STOP]]


def label_to_action(label: Mapping[str, Any]) -> Action:
    """A label such as `{"move": {"fb": ["forward", 2], ...}, "yaw": ["right", 9.46], ...}` in metres."""
    try:
        entries = {**label["move"], "yaw": label["yaw"], "pitch": label["pitch"]}
        values = []
        for key, positive, negative in _FIELDS:
            word, amount = entries[key]
            values.append({positive: 1, negative: -1, "none": 0}[word] * float(amount))
    except (KeyError, TypeError, ValueError, OverflowError):
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise InputError(f"not an action label of the official format: {label!r:.200}")
    forward, left, up = (round(cells * CELL_SIZE, 6) for cells in values[:3])
    return Action(forward, left, up, values[3], values[4])


def _label(action: Action) -> Label:
    amounts = [round(metres / CELL_SIZE) for metres in action[:3]] + [round(angle, 2) for angle in action[3:]]
    entries = {
        key: [positive if amount > 0 else negative, abs(amount)] if amount else ["none", 0]
        for (key, positive, negative), amount in zip(_FIELDS, amounts, strict=True)
    }
    return {"pitch": entries.pop("pitch"), "yaw": entries.pop("yaw"), "move": entries}
