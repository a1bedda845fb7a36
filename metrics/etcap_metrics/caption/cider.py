"""CIDEr-D: clipped tf-idf cosines with a Gaussian penalty on the difference in length."""

import numpy as np

from etcap_metrics.caption.frequencies import DocumentFrequencies
from etcap_metrics.caption.ngrams import Corpus, Ngrams

_SIGMA = 6.0


def ngram_weights(ngrams: Ngrams, stored: DocumentFrequencies | None) -> np.ndarray:
    """Each distinct n-gram's inverse document frequency, from `stored` or else from the corpus itself."""
    if stored is None:
        documents, counts = ngrams.corpus.rows, ngrams.document_counts()
    else:
        documents = stored.documents
        counts = np.array([stored.counts.get(spelling, 0) for spelling in ngrams.spellings()])
    return np.log(documents / np.maximum(counts, 1))


def cosines(ngrams: Ngrams, weights: np.ndarray) -> np.ndarray:
    """Per text, its clipped cosine with its row's prediction."""
    corpus = ngrams.corpus
    squared_counts = ngrams.count * weights[ngrams.gram] ** 2
    clipped = np.minimum(ngrams.in_prediction[ngrams.group], ngrams.count)
    products = np.bincount(ngrams.text, squared_counts * clipped, minlength=len(corpus.lengths))
    norms = np.sqrt(np.bincount(ngrams.text, squared_counts * ngrams.count, minlength=len(corpus.lengths)))
    scale = norms * norms[corpus.prediction_of_row][corpus.row_of_text]
    return products / np.where(scale > 0, scale, 1)


def cider(corpus: Corpus, cosines_by_order: np.ndarray) -> np.ndarray:
    """Each row's score, from the cosines (orders, texts)."""
    lengths = np.maximum(corpus.lengths - 1, 0)  # pycocoevalcap measures length in bigrams
    differences = lengths - lengths[corpus.prediction_of_row][corpus.row_of_text]
    similarities = cosines_by_order.mean(axis=0) * np.exp(-(differences**2) / (2 * _SIGMA**2))
    totals = np.bincount(corpus.row_of_text, similarities * corpus.is_reference)
    return 10 * totals / corpus.reference_counts
