"""The simulator's free labels, which pre-train the compact captioner's perception."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from datasets_etcap.assets.asset import COLOURS

Facts = dict[str, Any]

_MAX_ATTRIBUTES = 160


def object_attributes(facts: Facts) -> list[set[str]]:
    """For each object, whatever a paragraph may say of it besides its name and colour."""
    attributes = []
    for item in facts["objects"]:
        own = {f"{kind}:{item[kind]}" for kind in ("material", "shape") if item[kind]}
        own |= {f"part:{part['name']}" for part in item["parts"]}
        own |= {f"part {rank} colour:{part['colour']}" for rank, part in enumerate(item["parts"][:2], 1)}
        attributes.append(own)
    for subject, predicate, other in facts["relations"]:
        if predicate not in ("near", "far_from"):  # a crop cannot show these
            attributes[subject].add(f"{predicate} {({-1: 'floor', 0: 'base'}).get(other, 'object')}")
    return attributes


def label_names(scenes: Iterable[Facts]) -> dict[str, list[str]]:
    """The `categories`, `colours` and `attributes` of a perception config, from the training scenes."""
    categories: set[str] = set()
    attributes: Counter[str] = Counter()
    for facts in scenes:
        categories.update(item["category"] for item in facts["objects"])
        attributes.update(name for own in object_attributes(facts) for name in sorted(own))
    usual = sorted(name for name, _ in attributes.most_common(_MAX_ATTRIBUTES))
    return {"categories": sorted(categories), "colours": list(COLOURS), "attributes": usual}
