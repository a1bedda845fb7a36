"""Decide which true object each claimed one is, and judge the paragraph's statements."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from etcap_metrics.checks import check_text
from etcap_metrics.grounding.claims import ClaimedObject, ClaimedRelation, read_claims
from etcap_metrics.grounding.facts import FLOOR, MAX_SCORED_OBJECTS, Facts, TrueObject, read_known_facts
from etcap_metrics.grounding.predicates import holds
from etcap_metrics.grounding.vocabulary import Vocabulary, VocabularySource, as_vocabulary

BEAM = 120  # every assignment of one group of five alike

Assignment = dict[int, int]  # claimed object -> true object


class Mention(NamedTuple):
    """One object that a paragraph introduces. "Two mugs" gives two, with the same span."""

    start: int  # of the noun that introduces it, in characters
    end: int
    category: str  # or its noun, if it is a physical object outside the vocabulary
    matched: int | None  # its index in the facts, or None if the scene has no such object
    colours: tuple[str, ...]  # as stated
    colour_right: bool | None  # None if the scene has no such object, or its colour is not known
    later_spans: tuple[tuple[int, int], ...]  # nouns that refer back to it


class Statement(NamedTuple):
    """One relation that a paragraph states, between positions in `mentions`. A target of -1 is the floor."""

    subject: int
    predicate: str
    target: int
    holds: bool | None  # None if either object is not in the scene


class Grounding(NamedTuple):
    mentions: list[Mention]
    statements: list[Statement]


def ground(paragraph: str, facts: Mapping[str, Any] | str, vocabulary: VocabularySource) -> Grounding:
    """Match what a paragraph says with what is true of a scene."""
    known = as_vocabulary(vocabulary)
    return judge(check_text(0, "the paragraph", paragraph), read_known_facts(0, facts, known), known)


def judge(paragraph: str, facts: Facts, vocabulary: Vocabulary) -> Grounding:
    objects, relations = read_claims(paragraph, facts, vocabulary)
    assignment = _best_assignment(objects, relations, facts)
    mentions = []
    for position, claimed in enumerate(objects):
        index = assignment.get(position)
        right = None if index is None else _colour_right(claimed, facts.objects[index])
        first, *later = claimed.spans
        mentions.append(Mention(*first, claimed.category, index, tuple(claimed.colours), right, tuple(later)))
    return Grounding(mentions, [Statement(*each, _verdict(each, assignment, facts)) for each in relations])


def _colour_right(claimed: ClaimedObject, item: TrueObject) -> bool | None:
    """The main colour must be stated, and any other must be a part's, so that guessing many earns nothing."""
    if item.colour is None:
        return None
    shown = {item.colour, *(colour for _, colour in item.parts)}
    return item.colour in claimed.colours and shown.issuperset(claimed.colours)


def _verdict(relation: ClaimedRelation, assignment: Assignment, facts: Facts) -> bool | None:
    if relation.subject not in assignment or relation.target not in assignment:
        return None
    return holds(
        assignment[relation.subject], relation.predicate, assignment[relation.target], facts.relations
    )


def _best_assignment(
    objects: list[ClaimedObject], relations: list[ClaimedRelation], facts: Facts
) -> Assignment:
    """Pair as many as can be, for the most right colours, then the most true relations, then the earliest."""
    touching = defaultdict(list)
    for relation in relations:
        touching[relation.subject].append(relation)
        touching[relation.target].append(relation)
    beam: list[tuple[tuple[int, int], Assignment]] = [((0, 0), {FLOOR: FLOOR})]
    for choices in _steps(objects, facts):
        extended = []
        for (colours, true), assignment in beam:
            taken = set(assignment.values())
            for position, index in choices:
                if position not in assignment and index not in taken:
                    wider = assignment | {position: index}
                    gain = sum(bool(_verdict(each, wider, facts)) for each in touching[position])
                    right = bool(_colour_right(objects[position], facts.objects[index]))
                    extended.append(((colours + right, true + gain), wider))
        beam = sorted(extended, key=lambda entry: entry[0], reverse=True)[:BEAM]
    return beam[0][1]


def _steps(objects: list[ClaimedObject], facts: Facts) -> list[list[tuple[int, int]]]:
    """One list of (claimed, true) alternatives for each pair to be made, the forced ones first."""
    claimed, present = defaultdict(list), defaultdict(list)
    for position, each in enumerate(objects):
        claimed[each.category].append(position)
    for index, item in enumerate(facts.objects):
        present[item.category].append(index)
    steps = []
    for category, indices in present.items():
        positions = claimed[category][:MAX_SCORED_OBJECTS]
        if len(positions) <= len(indices):
            steps += [[(position, index) for index in indices] for position in positions]
        else:
            steps += [[(position, index) for position in positions] for index in indices]
    return sorted(steps, key=len)
