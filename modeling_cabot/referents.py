"""The objects that a paragraph may refer to. The writer is told how they lie, and never what they are called."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

PREDICATES = ("on", "in", "under", "next_to", "near", "far_from", "centre_of", "edge_of")
FLOOR = -1
TRAIT_COUNT = 5


class Referent(NamedTuple):
    nouns: tuple[str, ...]  # the first is said; the others are recognised in a text
    colour: str
    relations: frozenset[tuple[str, int]] = frozenset()  # each to another's place in the list, or to FLOOR
    shape: str | None = None
    material: str | None = None  # as an adjective
    feature: str | None = None  # a part worth a mention, as it is said: "a black handle"


class ReferentBatch(NamedTuple):
    traits: Tensor  # (B, objects, TRAIT_COUNT): present, first, has a feature, can be referred back to, rank
    relations: Tensor  # (B, objects, 1 + objects, predicates); the first target is the floor


def is_distinct(referents: Sequence[Referent], index: int) -> bool:
    """Whether "the red mug" could mean this one alone."""
    looks = [(each.nouns[0], each.colour) for each in referents]
    return looks.count(looks[index]) == 1


def batch_referents(scenes: Sequence[Sequence[Referent]], count: int) -> ReferentBatch:
    """A scene's first referent is what the rest lie around, and the rest go from large to small."""
    traits = torch.zeros(len(scenes), count, TRAIT_COUNT)
    relations = torch.zeros(len(scenes), count, 1 + count, len(PREDICATES))
    held = []
    for row, referents in enumerate(scenes):
        if len(referents) > count:
            raise ValueError(f"the writer refers to at most {count} objects, not {len(referents)}")
        distinct = [is_distinct(referents, index) for index in range(len(referents))]
        own = [
            (1, index == 0, referent.feature is not None, distinct[index], index / 4)
            for index, referent in enumerate(referents)
        ]
        traits[row, : len(own)] = torch.tensor(own).view(-1, TRAIT_COUNT)
        held += [
            (row, index, 1 + target, PREDICATES.index(predicate))
            for index, referent in enumerate(referents)
            for predicate, target in referent.relations
            if target == FLOOR or distinct[target]
        ]
    relations[tuple(torch.tensor(held, dtype=torch.long).view(-1, 4).T)] = 1
    return ReferentBatch(traits, relations)
