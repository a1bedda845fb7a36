"""BLEU-1 to 4 with the closest reference length, smoothed as pycocoevalcap smooths it."""

import numpy as np

from etcap_metrics.caption.ngrams import MAX_ORDER, Corpus, Ngrams

_TINY, _SMALL = 1e-15, 1e-9


class BleuTally:
    """Adds up, per order and row, the prediction's n-grams that a reference holds, each at most as often as it does."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.matches = np.zeros((MAX_ORDER, corpus.rows), dtype=np.int64)

    def add(self, ngrams: Ngrams) -> None:
        matched = np.minimum(ngrams.in_prediction, ngrams.most_in_a_reference)
        np.add.at(self.matches[ngrams.order - 1], ngrams.group_row, matched)

    def counts(self) -> np.ndarray:
        """(10, rows): each order's matches, each order's attempts, the length and the closest reference's."""
        lengths = self.corpus.lengths[self.corpus.prediction_of_row]
        attempts = np.maximum(lengths - np.arange(MAX_ORDER)[:, None], 0)
        return np.vstack([self.matches, attempts, lengths, _closest_reference_lengths(self.corpus)])


def bleu_from_counts(counts: np.ndarray) -> np.ndarray:
    """Each order's score (4, n) for each column of counts (10, n). Counts of several rows pool by adding."""
    matches, attempts, lengths, reference_lengths = np.split(counts, [MAX_ORDER, 2 * MAX_ORDER, -1])
    precisions = (matches + _TINY) / (attempts + _SMALL)
    means = np.cumprod(precisions, axis=0) ** (1 / np.arange(1, MAX_ORDER + 1)[:, None])
    brevity = np.exp(np.minimum(0, 1 - (reference_lengths + _SMALL) / (lengths + _TINY)))
    return means * brevity


def _closest_reference_lengths(corpus: Corpus) -> np.ndarray:
    distances = np.abs(corpus.lengths - corpus.lengths[corpus.prediction_of_row][corpus.row_of_text])
    # Within a row: references first, the closest of them first, and the shorter of two as close.
    ranked = np.lexsort((corpus.lengths, distances, ~corpus.is_reference, corpus.row_of_text))
    return corpus.lengths[ranked[corpus.prediction_of_row]]
