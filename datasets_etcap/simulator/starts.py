"""Where an episode begins."""

from typing import Literal, get_args

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.movement import Rules, check_rules
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.world import LOWEST_HEIGHT, Pose, cell_position, look_at

Start = Literal["centred", "lost"]


def check_start(start: str) -> None:
    if start not in get_args(Start):
        raise InputError(f"start must be 'centred' or 'lost', not {start!r}")


def random_start(rng: np.random.Generator, occupancy: Occupancy, start: Start = "centred") -> Pose:
    """A free cell, looking at the origin. The `lost` start has a random heading instead."""
    cells = occupancy.free_cells()
    if not len(cells):
        raise InputError("the scene leaves no free cell to start in")
    return evaluation_start(look_at(cell_position(rng.choice(cells))), "physical", start, rng)


def evaluation_start(pose: Pose, rules: Rules, start: Start, rng: np.random.Generator) -> Pose:
    """A trajectory's stored start as an evaluation uses it. Only the `lost` start draws from `rng`."""
    check_rules(rules)
    check_start(start)
    if rules == "published":
        pose = pose._replace(elevation=look_at(pose.position, (0.0, 0.0, LOWEST_HEIGHT)).elevation)
    if start == "lost":
        pose = pose._replace(heading=float(rng.uniform(0.0, 360.0)))
    return pose
