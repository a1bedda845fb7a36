"""How fast a stage trains, and how much of that time goes in waiting for data."""

import logging
from typing import NamedTuple

import numpy as np

_RECENT_STEPS = 50
_HIGH_WAITING = 0.25
_LEAST_SECONDS = 2.0  # of waiting in those steps; less is not worth a word

logger = logging.getLogger(__name__)


class Pace(NamedTuple):
    samples_per_second: float
    waiting_share: float

    def __str__(self) -> str:
        return f"{self.samples_per_second:.1f} samples/s, {self.waiting_share:.0%} waiting"


class PaceMeter:
    def __init__(self, name: str, batch_size: int, workers: int, warns: bool = True) -> None:
        self.name = name
        self.batch_size = batch_size
        self.workers = workers
        self.warns = warns
        self.timings: list[tuple[float, float]] = []  # each step's seconds waiting for data, and working

    def add(self, waited: float, worked: float) -> Pace:
        """The pace of the latest steps, this one included. It warns once if they have waited much."""
        self.timings.append((waited, worked))
        # The first step also starts the workers and compiles the renderer.
        recent = self.timings[1:] if 1 < len(self.timings) <= _RECENT_STEPS else self.timings[-_RECENT_STEPS:]
        waited, worked = np.sum(recent, axis=0).tolist()
        pace = Pace(len(recent) * self.batch_size / (waited + worked), waited / (waited + worked))
        is_high = pace.waiting_share > _HIGH_WAITING and waited > _LEAST_SECONDS
        if self.warns and is_high and len(recent) == _RECENT_STEPS:
            self.warns = False
            logger.warning(
                "warning: %s spent %.0f%% of its last %d steps waiting for data, with workers=%d. "
                "If cores are free, give more workers",
                self.name,
                100 * pace.waiting_share,
                _RECENT_STEPS,
                self.workers,
            )
        return pace
