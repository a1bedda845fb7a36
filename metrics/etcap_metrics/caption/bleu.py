"""BLEU-1 to 4 with the closest reference length, smoothed as pycocoevalcap smooths it."""

import numpy as np

from etcap_metrics.caption.ngrams import MAX_ORDER, Corpus, Ngrams

_TINY, _SMALL = 1e-15, 1e-9


def clipped_matches(ngrams: Ngrams) -> np.ndarray:
    """Per row, the prediction's n-grams that a reference holds, each at most as often as it does."""
    matched = np.minimum(ngrams.in_prediction, ngrams.most_in_a_reference)
    return np.bincount(ngrams.group_row, weights=matched, minlength=ngrams.corpus.rows)


def bleu(corpus: Corpus, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each order's score per row (orders, rows) and for the corpus (orders,), from its clipped matches."""
    lengths = corpus.lengths[corpus.prediction_of_row]
    attempts = np.maximum(lengths - np.arange(MAX_ORDER)[:, None], 0)
    counts = (matches, attempts, lengths, _closest_reference_lengths(corpus))
    totals = (values.sum(axis=-1, keepdims=True) for values in counts)
    return _from_counts(*counts), _from_counts(*totals)[:, 0]


def _closest_reference_lengths(corpus: Corpus) -> np.ndarray:
    distances = np.abs(corpus.lengths - corpus.lengths[corpus.prediction_of_row][corpus.row_of_text])
    # Within a row: references first, the closest of them first, and the shorter of two as close.
    ranked = np.lexsort((corpus.lengths, distances, ~corpus.is_reference, corpus.row_of_text))
    return corpus.lengths[ranked[corpus.prediction_of_row]]


def _from_counts(
    matches: np.ndarray, attempts: np.ndarray, lengths: np.ndarray, reference_lengths: np.ndarray
) -> np.ndarray:
    precisions = (matches + _TINY) / (attempts + _SMALL)
    means = np.cumprod(precisions, axis=0) ** (1 / np.arange(1, MAX_ORDER + 1)[:, None])
    brevity = np.exp(np.minimum(0, 1 - (reference_lengths + _SMALL) / (lengths + _TINY)))
    return means * brevity
