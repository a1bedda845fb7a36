"""A paragraph of English in, a scene graph out."""

from collections.abc import Mapping

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.clauses import SentenceReader
from etcap_metrics.graph.discourse import Discourse, SceneGraph
from etcap_metrics.graph.phrases import phrases
from etcap_metrics.graph.tagging import Tagger


class Parser:
    """A rule-based scene-graph parser.

    `kinds` maps the nouns of a closed world, in lower case, to their categories. With it, a name of several
    words is one noun, and "the couch" refers back to "a sofa". Without it, the bundled synonyms serve.
    """

    def __init__(self, kinds: Mapping[str, str] | None = None) -> None:
        self._kinds = kinds or lexicon.SYNONYMS
        self._categories = frozenset(kinds.values()) if kinds else frozenset()
        self._tagger = Tagger(kinds or ())

    def parse(self, paragraph: str) -> SceneGraph:
        discourse = Discourse(self._kinds)
        for words in self._tagger.sentences(paragraph):
            SentenceReader(discourse, phrases(words, self._tagger.names), self._categories).read()
        return discourse.graph
