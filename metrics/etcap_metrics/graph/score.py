"""`graph_f1`: the F-score between the tuples of two scene graphs, in the manner of SPICE."""

from collections.abc import Sequence, Set
from functools import cache, lru_cache

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.parser import Parser

GraphTuple = tuple[str, ...]  # (object,), (object, attribute) or (subject, relation, object)


@cache
def _parser() -> Parser:
    return Parser()


def graph_tuples(paragraph: str) -> set[GraphTuple]:
    """A paragraph's objects, attributes and relations, as lemmas of its own words."""
    graph = _parser().parse(paragraph)
    tuples: set[GraphTuple] = set()
    for entity in graph.entities:
        tuples.add((entity.noun,))
        tuples.update((entity.noun, attribute) for attribute in entity.attributes)
        if entity.count is not None and entity.count > 1:
            tuples.add((entity.noun, str(entity.count)))
    for subject, verb, preposition, target in graph.relations:
        tuples.add((subject.noun, f"{verb} {preposition}".strip(), target.noun))
    return tuples


def f_score(found: Set[GraphTuple], wanted: Set[GraphTuple]) -> float:
    shared = len(found & wanted)
    return 2 * shared / (len(found) + len(wanted)) if shared else 0.0


def _usual(word: str) -> str:
    return lexicon.SYNONYMS.get(word, word)


def _usual_relation(relation: str) -> str:
    """The same for "sits on top of" and "is on", which agree on where a thing is."""
    verb, _, preposition = relation.partition(" ")
    if preposition and verb in lexicon.PLACING_VERBS:
        relation = preposition
    return lexicon.SAME_RELATIONS.get(relation, relation)


@lru_cache(maxsize=8192)  # the episodes of one scene share their references
def _comparable_tuples(paragraph: str) -> frozenset[GraphTuple]:
    return frozenset(
        (_usual(each[0]), _usual_relation(each[1]), _usual(each[2]))
        if len(each) == 3
        else tuple(map(_usual, each))
        for each in graph_tuples(paragraph)
    )


def graph_f1(prediction: str, references: Sequence[str]) -> float:
    """The F-score of a prediction's tuples against those of all references together. Synonyms match."""
    if isinstance(references, str):
        references = [references]
    return f_score(_comparable_tuples(prediction), frozenset().union(*map(_comparable_tuples, references)))
