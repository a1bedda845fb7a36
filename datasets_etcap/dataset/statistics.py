"""Counts over a dataset's scenes, gathered shard by shard for its card."""

import itertools
import math
import re
from collections import Counter, defaultdict
from typing import Any

from datasets_etcap.dataset.records import SceneRecord
from datasets_etcap.simulator.occupancy import Occupancy

# Each mean is one count over another. The paper's values are from its sections 3.1 and 3.4.
MEANS = {
    "views_per_trajectory": ("views", "trajectories", 6.13),
    "metres_per_trajectory": ("metres", "trajectories", 6.3),
    "trajectories_per_scene": ("trajectories", "scenes", 7.26),
    "good_viewpoints_per_scene": ("good_viewpoints", "scenes", 2.4),
    "words_per_paragraph": ("words", "paragraphs", 50.2),
    "sentences_per_paragraph": ("sentences", "paragraphs", 5.9),
    "free_cells_per_scene": ("free_cells", "navigable_scenes", 4838),
}


class Tally:
    """Counts and instances for each "split/subset", and the categories and credits of all."""

    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.instances: defaultdict[str, set[str]] = defaultdict(set)
        self.categories: set[str] = set()
        self.furniture: set[str] = set()  # those of the categories that are not small
        self.credits: set[tuple[str, ...]] = set()  # source, creator, licence

    def add_scene(self, split: str, record: SceneRecord) -> None:
        group = f"{split}/{record.subset}"
        steps = [step for flight in record.trajectories for step in itertools.pairwise(flight.poses)]
        self.counts[group].update(
            scenes=1,
            good_viewpoints=len(record.good_viewpoints),
            trajectories=len(record.trajectories),
            views=sum(len(trajectory.poses) for trajectory in record.trajectories),
            # Whole numbers add up to the same total in any order.
            millimetres=round(1000 * sum(math.dist(start.position, end.position) for start, end in steps)),
            paragraphs=len(record.captions),
            words=sum(len(caption.split()) for caption in record.captions),
            sentences=sum(len(re.split(r"(?<=[.!?])\s+", caption.strip())) for caption in record.captions),
        )
        self.categories.update(record.categories)
        if record.facts:
            self.furniture.update(item["category"] for item in record.facts["objects"] if not item["small"])
        if record.scene is not None:
            self.counts[group].update(navigable_scenes=1, free_cells=int(Occupancy(record.scene).free.sum()))
            assets = [item.asset for item in record.scene.objects]
            self.instances[group].update(f"{asset.source}:{asset.id}" for asset in assets)
            self.credits.update((asset.source, *asset.credit) for asset in assets if asset.credit)

    def to_json(self) -> dict[str, Any]:
        return {
            "counts": {group: dict(counts) for group, counts in self.counts.items()},
            "instances": {group: sorted(names) for group, names in self.instances.items()},
            "categories": sorted(self.categories),
            "furniture": sorted(self.furniture),
            "credits": sorted(self.credits),
        }

    def add_json(self, other: dict[str, Any]) -> None:
        for group, counts in other["counts"].items():
            self.counts[group].update(counts)
        for group, names in other["instances"].items():
            self.instances[group].update(names)
        self.categories.update(other["categories"])
        self.furniture.update(other["furniture"])
        self.credits.update(tuple(credit) for credit in other["credits"])

    def means(self) -> dict[str, float]:
        total: dict[str, float] = dict(sum(self.counts.values(), Counter()))
        total["metres"] = total.get("millimetres", 0) / 1000
        return {
            name: round(total.get(counted, 0) / total[per], 3)
            for name, (counted, per, _) in MEANS.items()
            if per in total
        }

    def groups(self) -> dict[str, dict[str, int]]:
        """The size of each "split/subset", and how many of its instances the training scenes hold."""
        trained = set().union(
            *(names for group, names in self.instances.items() if group.startswith("train"))
        )
        return {
            group: {
                **{name: counts[name] for name in ("scenes", "trajectories", "paragraphs")},
                "instances": len(self.instances[group]),
                "instances_in_training": len(self.instances[group] & trained),
            }
            for group, counts in self.counts.items()
        }
