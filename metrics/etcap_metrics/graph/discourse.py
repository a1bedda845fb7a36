"""The things that a paragraph has introduced, and which of them a later phrase refers to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.morphology import singular
from etcap_metrics.graph.phrases import Phrase
from etcap_metrics.graph.world import World

MEMORY = 64  # how many things a phrase can refer back over, which keeps the time linear


@dataclass(eq=False, slots=True)
class Entity:
    """A thing that the text says is there, or several alike."""

    noun: str  # singular
    kind: str  # the same for all synonyms
    count: int | None  # None for a plural with no number
    written: str = ""  # the noun as the text first has it
    determiner: str = ""  # of that phrase
    attributes: list[str] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)  # of every noun that names it
    owner: "Entity | None" = None  # what it was introduced as belonging to
    is_contents: bool = False  # like the cereal in "a box of cereal"
    group: "Entity | None" = None  # "one is red" picks a member of an earlier "two mugs"

    @property
    def head(self) -> str:
        return self.noun.rpartition(" ")[2]

    def describe(self, attributes: list[str]) -> None:
        for word in attributes:
            if word not in self.attributes:
                self.attributes.append(word)


class Relation(NamedTuple):
    subject: Entity
    verb: str  # a lemma, or ""
    preposition: str  # or ""
    target: Entity


@dataclass
class SceneGraph:
    entities: list[Entity] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)


def _colours(attributes: list[str]) -> set[str]:
    found = (attribute.rpartition(" ")[2] for attribute in attributes)
    return {lexicon.SYNONYMS.get(word, word) for word in found if word in lexicon.COLOURS}


class Discourse:
    """Builds a scene graph, phrase by phrase."""

    def __init__(self, world: World) -> None:
        self.graph = SceneGraph()
        self.topic: list[Entity] = []  # what the previous clause was about
        self.world = world
        self._recent: list[Entity] = []  # the latest first

    def kind(self, noun: str) -> str:
        return self.world.kind(noun)

    def relate(self, subjects: list[Entity], verb: str, preposition: str, targets: list[Entity]) -> None:
        self.graph.relations.extend(
            Relation(subject, verb, preposition, target)
            for subject in subjects[:MEMORY]
            for target in targets[:MEMORY]
            if subject is not target
        )

    def pronoun(
        self, text: str, nearer: list[Entity], excluded: list[Entity], *likelier: Callable[[Entity], bool]
    ) -> list[Entity]:
        """What a pronoun stands for: something `nearer`, else the topic, else the latest thing that fits.

        "It" is the first of these to pass the earliest test of `likelier` that any does.
        """
        if text in lexicon.ONLOOKERS:
            return []
        candidates = [each for each in (*nearer, *self.topic, *self._recent) if each not in excluded]
        if text in lexicon.PLURAL_PRONOUNS:
            for group in (nearer, self.topic):
                if len(group) > 1 and not any(each in excluded for each in group):
                    return list(group)
            return [each for each in candidates if each.count != 1][:1]
        if text in lexicon.PERSONAL:
            return ([each for each in candidates if each.head in lexicon.PEOPLE] or candidates)[:1]
        things = [
            each
            for each in candidates
            if each.count == 1 and each.head not in lexicon.PEOPLE and each.head not in lexicon.FLOORS
        ]
        return [*(each for test in likelier for each in filter(test, things)), *things][:1]

    def noun(self, phrase: Phrase, owner: Entity | None = None) -> list[Entity]:
        """What a noun phrase refers to: things already introduced, or else a new one."""
        if phrase.determiner in lexicon.NEGATIVE or phrase.count == 0:
            return []
        noun = phrase.text or self._omitted_noun(phrase)
        if not noun:
            return []
        entities = self._earlier(phrase, noun, owner)
        if not entities:
            count = phrase.count or (None if phrase.plural else 1)
            entities = [Entity(singular(noun), self.kind(noun), count, noun, phrase.determiner, owner=owner)]
            if group := self._group(phrase, entities[0]):
                entities[0].group, entities[0].owner = group, group.owner
            self.graph.entities.extend(entities)
        for entity in entities:
            entity.describe(phrase.modifiers)
            entity.spans.append((phrase.start, phrase.end))
            if entity in self._recent:
                self._recent.remove(entity)
        self._recent[:0] = entities
        del self._recent[MEMORY:]
        return entities

    def _omitted_noun(self, phrase: Phrase) -> str:
        """The noun that "one" or "the other" stands for."""
        if phrase.count is None and not phrase.further and not phrase.modifiers:
            return ""
        candidates = [each for each in (*self.topic, *self._recent) if each.owner is None]
        if phrase.determiner in lexicon.DEFINITE and phrase.modifiers:
            described = [each for each in candidates if set(phrase.modifiers) <= set(each.attributes)]
            candidates = described or candidates
        elif not phrase.modifiers and phrase.determiner != "another":
            candidates = [each for each in candidates if each.count != 1 or each.group] or candidates
        return candidates[0].noun if candidates else ""

    def _earlier(self, phrase: Phrase, noun: str, owner: Entity | None) -> list[Entity]:
        bare = not phrase.determiner and phrase.count is None and not phrase.further
        kind, lemma = self.kind(noun), singular(noun)
        known = phrase.determiner in lexicon.DEFINITE or phrase.determiner in lexicon.POSSESSIVE
        if not (known or bare or lemma in lexicon.FLOORS):
            return []
        same = [each for each in self._recent if each.kind == kind]
        if not same and known:  # "the can" after "a trash can"
            same = [each for each in self._recent if each.head == lemma or self._may_be(each, noun)]
        if not same:
            return []
        if owner is not None:
            same = [each for each in same if each.owner is owner]
        elif any(each.owner is None for each in same):
            same = [each for each in same if each.owner is None]
        if colours := _colours(phrase.modifiers):
            alike = [each for each in same if colours & _colours(each.attributes)]
            same = alike or [each for each in same if not _colours(each.attributes)]
        if phrase.plural:
            groups = [each for each in same if each.count != 1]
            return groups[:1] or (same if len(same) > 1 else [])
        single = [each for each in same if each.count == 1]
        if phrase.further:
            return single[1:2]
        wanted = set(phrase.modifiers)
        return sorted(single, key=lambda each: -len(wanted.intersection(each.attributes)))[:1]

    def _may_be(self, entity: Entity, noun: str) -> bool:
        """Whether "the gun" can be an earlier "a rifle", or the other way round."""
        meanings = () if singular(noun) in lexicon.PARTS else self.world.meanings(noun)
        return entity.owner is None and any(each in meanings for each in self.world.meanings(entity.written))

    def _group(self, phrase: Phrase, entity: Entity) -> Entity | None:
        """The earlier plural that a new singular is one of, if it has a member to spare."""
        picks = (
            phrase.determiner in ("the", "another")
            or not phrase.text
            or (phrase.count == 1 and not phrase.determiner)
        )
        if entity.count != 1 or not picks:
            return None
        for group in self._recent:
            if group.kind == entity.kind and group.count != 1 and entity.owner in (None, group.owner):
                members = sum(each.group is group for each in self._recent)
                if members < (group.count or 2) and (members or phrase.determiner != "another"):
                    return group
        return None
