"""The simulator's free labels, which pre-train the compact captioner's perception."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from datasets_etcap.annotation.vocabulary import names_an_object
from datasets_etcap.assets.asset import COLOURS
from modeling_cabot.configuration_cabot import FEATURE, FEATURE_COLOUR

Facts = dict[str, Any]

_MAX_ATTRIBUTES = 160  # and as many again of features


def feature_of(item: dict[str, Any]) -> dict[str, str] | None:
    """The most striking part that stands out by its colour, and would not be read as one more object."""
    worth_saying = (part for part in item["parts"] if part["colour"] != item["colour"])
    return next((part for part in worth_saying if not names_an_object(part["name"])), None)


def object_attributes(facts: Facts) -> list[set[str]]:
    """For each object, whatever a paragraph may say of it besides its name and colour."""
    attributes = []
    for item in facts["objects"]:
        own = {f"{kind}:{item[kind]}" for kind in ("material", "shape") if item[kind]}
        own |= {f"part:{part['name']}" for part in item["parts"]}
        own |= {f"part {rank} colour:{part['colour']}" for rank, part in enumerate(item["parts"][:2], 1)}
        if feature := feature_of(item):
            own |= {FEATURE + feature["name"], FEATURE_COLOUR + feature["colour"]}
        attributes.append(own)
    for subject, predicate, other in facts["relations"]:
        if predicate not in ("near", "far_from"):  # a crop cannot show these
            attributes[subject].add(f"{predicate} {({-1: 'floor', 0: 'base'}).get(other, 'object')}")
    return attributes


def label_names(scenes: Iterable[Facts], features: bool = False) -> dict[str, list[str]]:
    """The `categories`, `colours` and `attributes` of a perception config, from the training scenes."""
    categories: set[str] = set()
    attributes: Counter[str] = Counter()
    for facts in scenes:
        categories.update(item["category"] for item in facts["objects"])
        attributes.update(name for own in object_attributes(facts) for name in sorted(own))
    ranked = [name for name, _ in attributes.most_common()]
    of_features = [name for name in ranked if name.startswith((FEATURE, FEATURE_COLOUR))]
    others = [name for name in ranked if name not in of_features]
    usual = sorted(others[:_MAX_ATTRIBUTES] + of_features[: _MAX_ATTRIBUTES * features])
    return {"categories": sorted(categories), "colours": list(COLOURS), "attributes": usual}
