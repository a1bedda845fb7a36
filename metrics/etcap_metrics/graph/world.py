"""What the parser is told of the things that a text may name."""

from collections.abc import Collection, Mapping

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.morphology import singular


class World:
    """The open world, which has only the bundled synonyms. A subclass closes it with categories."""

    categories: Collection[str] = ()
    names: Collection[str] = ()  # of the categories: nouns wherever they can be, and whole however spelled
    compounds: Collection[str] = lexicon.COMPOUNDS  # other nouns of several words
    spellings: Mapping[tuple[str, ...], str] = {}  # from `spelling(text)` to the noun that it spells

    def kind(self, noun: str) -> str:
        """What a noun shares with its synonyms, so that "the couch" refers back to "a sofa"."""
        lemma = singular(noun)
        return lexicon.SYNONYMS.get(noun) or lexicon.SYNONYMS.get(lemma, lemma)

    def meanings(self, noun: str) -> Collection[str]:
        """The categories that a noun can name: a gun is a pistol or a rifle."""
        return ()

    def is_object(self, noun: str) -> bool:
        """Whether this is known to name a physical object, of a category or not."""
        return False
