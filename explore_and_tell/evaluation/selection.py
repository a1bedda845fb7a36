"""Which of a split's episodes are run, and in which batches."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple


class EpisodeKey(NamedTuple):
    scene: int  # its place in the split
    trajectory: int  # its place among the scene's


def select_episodes(trajectory_counts: Sequence[int], limit: int | None = None) -> list[EpisodeKey]:
    """All episodes, or `limit` of them spread evenly over the scenes; in the split's order."""
    remaining = sum(trajectory_counts) if limit is None else limit
    chosen = []
    for turn in range(max(trajectory_counts, default=0)):
        scenes = [scene for scene, count in enumerate(trajectory_counts) if count > turn]
        taken = min(remaining, len(scenes))
        chosen += [EpisodeKey(scenes[place * len(scenes) // taken], turn) for place in range(taken)]
        remaining -= taken
    return sorted(chosen)


def make_batches(keys: Sequence[EpisodeKey], batch_size: int) -> list[list[EpisodeKey]]:
    """A scene's episodes stay together where they fit, since each batch prepares its scenes anew."""
    batches: list[list[EpisodeKey]] = []
    for _, members in groupby(keys, lambda key: key.scene):
        group = list(members)
        if batches and len(batches[-1]) + len(group) <= batch_size:
            batches[-1] += group
        else:
            batches += [group[first : first + batch_size] for first in range(0, len(group), batch_size)]
    return batches
