"""What a paragraph claims of a scene: one claim for each object that it introduces, and their relations."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.discourse import Entity, SceneGraph
from etcap_metrics.graph.morphology import singular
from etcap_metrics.grounding.facts import FLOOR, MAX_OBJECTS, Facts
from etcap_metrics.grounding.predicates import SYMMETRIC, stated_predicate
from etcap_metrics.grounding.vocabulary import Vocabulary

UNNUMBERED_PLURAL = 2  # "some mugs" claims no more than that
MAX_RELATED = 8  # members of a group that each get its relations
# Nouns that name an object, but a part when they belong to one of these.
_PART_OF = {
    "cap": lexicon.words("bottle jar can flask"),
    "keyboard": lexicon.words("laptop computer piano phone telephone"),
    "display": lexicon.words("laptop computer phone telephone camera microwave printer clock washer machine"),
    "speaker": lexicon.words("laptop computer phone telephone monitor television"),
    "microphone": lexicon.words("headset headphone phone telephone"),
    "cushion": lexicon.words("sofa couch chair armchair headset headphone"),
}


@dataclass
class ClaimedObject:
    category: str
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
    placed = {(each.subject, each.target) for each in graph.relations if each.preposition}
    objects: list[ClaimedObject] = []
    indices: dict[Entity, list[int]] = {}
    members: Counter[Entity] = Counter()
    for entity in graph.entities:
        if entity.kind not in vocabulary.small or _is_part(entity, placed, facts, vocabulary):
            continue
        colours = [colour for attribute in entity.attributes for colour in vocabulary.colours(attribute)]
        if entity.group in indices and entity.group and members[entity.group] < len(indices[entity.group]):
            index = indices[entity.group][members[entity.group]]
            members[entity.group] += 1
            objects[index].colours = colours or objects[index].colours
            objects[index].spans += entity.spans
            indices[entity] = [index]
            continue
        count = min(entity.count or UNNUMBERED_PLURAL, MAX_OBJECTS)
        indices[entity] = list(range(len(objects), len(objects) + count))
        objects += [ClaimedObject(entity.kind, colours, list(entity.spans)) for _ in range(count)]
    return objects, _relations(graph, indices)


def _is_part(
    entity: Entity, placed: set[tuple[Entity, Entity]], facts: Facts, vocabulary: Vocabulary
) -> bool:
    """Tell "a bottle with a red cap" from "a table with a red cap" and "a sofa with a cushion on it"."""
    owner = entity.owner
    if owner is None:
        return False
    if (entity, owner) in placed and entity.noun != "cap":
        return False
    if {owner.head, owner.kind.rpartition(" ")[2]} & _PART_OF.get(entity.head, frozenset()):
        return True
    return any(
        singular(name) == entity.noun or vocabulary.category(name) == entity.kind
        for item in facts.objects
        if item.category == owner.kind
        for name, _ in item.parts
    )


def _relations(graph: SceneGraph, indices: dict[Entity, list[int]]) -> list[ClaimedRelation]:
    found: dict[ClaimedRelation, None] = {}  # a set that keeps its order: saying it twice earns nothing
    for subject, verb, preposition, target in graph.relations:
        stated = stated_predicate(verb, preposition)
        if stated is None:
            continue
        predicate, converse = stated
        if converse:
            subject, target = target, subject
        targets = indices.get(target, [])
        if target.head in lexicon.FLOORS:
            on_floor = predicate in ("on", "above", "held", "touching", "centre_of", "edge_of")
            predicate, targets = "on", [FLOOR] * on_floor
        elif not targets and target.owner and target.head in lexicon.PARTS and predicate in ("on", "in"):
            predicate, targets = "held", indices.get(target.owner, [])  # "on the sofa's seat"
        for first in indices.get(subject, [])[:MAX_RELATED]:
            for second in targets[:MAX_RELATED]:
                ordered = sorted((first, second)) if predicate in SYMMETRIC else (first, second)
                if first != second:
                    found[ClaimedRelation(ordered[0], predicate, ordered[1])] = None
    return list(found)
