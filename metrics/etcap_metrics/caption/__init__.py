"""Scores that compare a caption with reference captions."""

from etcap_metrics.caption.frequencies import DocumentFrequencies
from etcap_metrics.caption.scoring import (
    CAPTION_METRICS,
    JAVA_FREE_METRICS,
    SmallCorpusWarning,
    caption_scores,
)
from etcap_metrics.caption.tokeniser import tokenise

__all__ = [
    "CAPTION_METRICS",
    "JAVA_FREE_METRICS",
    "DocumentFrequencies",
    "SmallCorpusWarning",
    "caption_scores",
    "tokenise",
]
