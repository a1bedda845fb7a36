"""CIDEr-D: clipped tf-idf cosines with a Gaussian penalty on the difference in length."""

import numpy as np

from etcap_metrics.caption.frequencies import DocumentFrequencies
from etcap_metrics.caption.ngrams import MAX_ORDER, Corpus, Ngrams
from etcap_metrics.scores import ScoreUnavailableError

_SIGMA = 6.0


class CiderTally:
    """Adds up each text's norm and its product with its row's prediction, per order.

    N-grams are weighed by the `stored` frequencies, or else by the corpus's own.
    """

    def __init__(self, corpus: Corpus, stored: DocumentFrequencies | None) -> None:
        self.corpus, self.stored = corpus, stored
        self.products, self.squared_norms = np.zeros((2, MAX_ORDER, len(corpus.lengths)))

    def add(self, ngrams: Ngrams) -> None:
        if self.stored is None:
            documents, counts = self.corpus.rows, ngrams.document_counts()
        else:
            documents = self.stored.documents
            counts = np.array([self.stored.counts.get(spelling, 0) for spelling in ngrams.spellings()])
        squared_weights = np.log(documents / np.maximum(counts, 1)) ** 2
        weighted = ngrams.count * squared_weights[ngrams.gram]
        clipped = np.minimum(ngrams.in_prediction[ngrams.group], ngrams.count)
        np.add.at(self.products[ngrams.order - 1], ngrams.text, weighted * clipped)
        np.add.at(self.squared_norms[ngrams.order - 1], ngrams.text, weighted * ngrams.count)

    def row_scores(self) -> np.ndarray:
        corpus = self.corpus
        if self.stored is None and not self.squared_norms[:, corpus.is_reference].any():
            raise ScoreUnavailableError(
                "would be 0 for any prediction, as no row's references differ from another's; "
                "give stored document frequencies"
            )
        prediction_of_text = corpus.prediction_of_row[corpus.row_of_text]
        scale = np.sqrt(self.squared_norms * self.squared_norms[:, prediction_of_text])
        cosines = self.products / np.where(scale > 0, scale, 1)
        lengths = np.maximum(corpus.lengths - 1, 0)  # pycocoevalcap measures length in bigrams
        penalties = np.exp(-((lengths - lengths[prediction_of_text]) ** 2) / (2 * _SIGMA**2))
        totals = np.bincount(corpus.row_of_text, cosines.mean(axis=0) * penalties * corpus.is_reference)
        return 10 * totals / corpus.reference_counts
