"""Caption, navigation and grounding scores for embodied captioning."""

from etcap_metrics.caption import (
    CAPTION_METRICS,
    JAVA_FREE_METRICS,
    DocumentFrequencies,
    SmallCorpusWarning,
    caption_scores,
    tokenise,
)
from etcap_metrics.navigation import NAVIGATION_METRICS, load_encoder, navigation_scores
from etcap_metrics.scores import ScoreInputError, Scores

__all__ = [
    "CAPTION_METRICS",
    "JAVA_FREE_METRICS",
    "NAVIGATION_METRICS",
    "DocumentFrequencies",
    "ScoreInputError",
    "Scores",
    "SmallCorpusWarning",
    "caption_scores",
    "load_encoder",
    "navigation_scores",
    "tokenise",
]
