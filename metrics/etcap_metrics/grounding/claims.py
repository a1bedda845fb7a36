"""What a paragraph claims of a scene: one claim for each object that it introduces, and their relations."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.discourse import Entity, SceneGraph
from etcap_metrics.grounding.facts import FLOOR, MAX_SCORED_OBJECTS, Facts
from etcap_metrics.grounding.object_nouns import NOT_OBJECTS
from etcap_metrics.grounding.parts import parts_of
from etcap_metrics.grounding.predicates import SYMMETRIC, stated_predicate
from etcap_metrics.grounding.vocabulary import Vocabulary

UNNUMBERED_PLURAL = 2  # "some mugs" claims no more than that
MAX_RELATED = 8  # members of a group that each get its relations
_SCALED_DOWN = lexicon.words("toy model miniature plush")


@dataclass
class ClaimedObject:
    category: str  # or its noun, if the vocabulary lacks it
    meanings: tuple[str, ...]  # the categories that it could be
    colours: list[str]
    spans: list[tuple[int, int]] = field(default_factory=list)


class ClaimedRelation(NamedTuple):
    subject: int  # an index of the claimed objects, like `target`, which may be FLOOR
    predicate: str
    target: int


def read_claims(
    paragraph: str, facts: Facts, vocabulary: Vocabulary
) -> tuple[list[ClaimedObject], list[ClaimedRelation]]:
    graph = vocabulary.parser.parse(paragraph)
    parts = parts_of(graph, facts, vocabulary)
    objects: list[ClaimedObject] = []
    indices: dict[Entity, list[int]] = {}
    members: Counter[Entity] = Counter()
    for entity in graph.entities:
        meanings = vocabulary.meanings(entity.written)
        if entity in parts or not (meanings or _is_other_object(entity, vocabulary)):
            continue
        colours = [colour for attribute in entity.attributes for colour in vocabulary.colours(attribute)]
        if entity.group in indices and entity.group and members[entity.group] < len(indices[entity.group]):
            index = indices[entity.group][members[entity.group]]
            members[entity.group] += 1
            objects[index].colours = colours or objects[index].colours
            objects[index].spans += entity.spans
            indices[entity] = [index]
            continue
        count = _count(entity, vocabulary)
        indices[entity] = list(range(len(objects), len(objects) + count))
        category = meanings[0] if meanings else entity.kind
        objects += [ClaimedObject(category, meanings, colours, list(entity.spans)) for _ in range(count)]
    _settle(objects, facts)
    return objects, _relations(graph, indices, parts)


def _is_other_object(entity: Entity, vocabulary: Vocabulary) -> bool:
    if vocabulary.is_object(entity.written):
        return not entity.is_contents
    is_toy = not _SCALED_DOWN.isdisjoint(entity.attributes)  # a castle is a place, and a toy castle is not
    return is_toy and entity.owner is None and entity.head not in NOT_OBJECTS


def _count(entity: Entity, vocabulary: Vocabulary) -> int:
    one_mesh = f"set of {entity.written}" in vocabulary.names  # "some grapes"
    return min(entity.count or (1 if one_mesh else UNNUMBERED_PLURAL), MAX_SCORED_OBJECTS)


def _settle(objects: list[ClaimedObject], facts: Facts) -> None:
    """Read "a gun" as whichever of its categories has an object left for it, best in the stated colour."""
    left = list(facts.objects)
    for claimed in sorted(objects, key=lambda each: (len(each.meanings), not each.colours)):
        fitting = [item for item in left if item.category in claimed.meanings]
        if fitting:
            item = max(fitting, key=lambda item: item.colour in claimed.colours)
            claimed.category = item.category
            left.remove(item)


def _relations(
    graph: SceneGraph, indices: dict[Entity, list[int]], parts: dict[Entity, Entity]
) -> list[ClaimedRelation]:
    found: dict[ClaimedRelation, None] = {}  # a set that keeps its order: saying it twice earns nothing
    supports: dict[Entity, set[Entity]] = defaultdict(set)
    for each in graph.relations:
        if each.preposition in ("on", "on top of", "in", "inside"):
            supports[each.subject].add(each.target)
    for subject, verb, preposition, target in graph.relations:
        stated = stated_predicate(verb, preposition)
        if stated is None:
            continue
        predicate, converse = stated
        if converse:
            subject, target = target, subject
        targets, whole = indices.get(target, []), parts.get(target, target.owner)
        if target.head in lexicon.FLOORS:
            on_floor = predicate in ("on", "above", "held", "touching", "centre_of", "edge_of")
            predicate, targets = "on", [FLOOR] * on_floor
        elif predicate == "side_of" and (supports[subject] - {target}):
            continue  # "on the table, on the left side of the mug" depends on the viewpoint
        elif predicate == "edge_of" and any(each.head in lexicon.FLOORS for each in supports[subject]):
            predicate = "near"  # "on the floor at the end of the bed"
        elif not targets and whole and target.head in lexicon.PARTS and predicate in ("on", "in"):
            predicate, targets = "held", indices.get(whole, [])  # "on the sofa's seat"
        for first in indices.get(subject, [])[:MAX_RELATED]:
            for second in targets[:MAX_RELATED]:
                ordered = sorted((first, second)) if predicate in SYMMETRIC else (first, second)
                if first != second:
                    found[ClaimedRelation(ordered[0], predicate, ordered[1])] = None
    return list(found)
