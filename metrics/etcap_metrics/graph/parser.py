"""A paragraph of English in, a scene graph out."""

from etcap_metrics.graph.clauses import SentenceReader
from etcap_metrics.graph.discourse import Discourse, SceneGraph
from etcap_metrics.graph.phrases import phrases
from etcap_metrics.graph.tagging import Tagger
from etcap_metrics.graph.world import World


class Parser:
    """A rule-based scene-graph parser."""

    def __init__(self, world: World | None = None) -> None:
        self._world = world or World()
        self._tagger = Tagger(self._world)

    def parse(self, paragraph: str) -> SceneGraph:
        discourse = Discourse(self._world)
        for words in self._tagger.sentences(paragraph):
            SentenceReader(discourse, phrases(words, self._world), self._world.categories).read()
        return discourse.graph
