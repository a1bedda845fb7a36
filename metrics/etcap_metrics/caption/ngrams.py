"""The n-gram counts of a whole corpus as flat arrays, which BLEU and CIDEr-D share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

MAX_ORDER = 4


class Corpus:
    """Tokenised texts with their words numbered. Each row's prediction comes before its references."""

    def __init__(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        words: list[int] = []
        ends = [0]
        for prediction, row_references in zip(predictions, references, strict=True):
            for text in (prediction, *row_references):
                words.extend(map(numbers.__getitem__, text.split()))
                ends.append(len(words))
        self.vocabulary = list(numbers)
        self.words = np.array(words, dtype=np.int64)
        self.lengths = np.diff(ends)  # (texts,)
        self.rows = len(predictions)
        self.reference_counts = np.array([len(texts) for texts in references])  # (rows,)
        texts_per_row = self.reference_counts + 1
        self.prediction_of_row = np.cumsum(texts_per_row) - texts_per_row  # (rows,) text numbers
        self.row_of_text = np.repeat(np.arange(self.rows), texts_per_row)
        self.is_reference = np.ones(len(self.lengths), dtype=bool)
        self.is_reference[self.prediction_of_row] = False

    def ngrams(self) -> Iterator["Ngrams"]:
        """The counts of each order in turn, so that only one is in memory."""
        texts = np.repeat(np.arange(len(self.lengths)), self.lengths)
        ends = np.cumsum(self.lengths)
        starts, grams, kinds = np.arange(len(self.words)), self.words, len(self.vocabulary)
        for order in range(1, MAX_ORDER + 1):
            if order > 1:
                fits = starts + order <= ends[texts]
                starts, texts = starts[fits], texts[fits]
                extended = grams[fits] * len(self.vocabulary) + self.words[starts + order - 1]
                distinct, grams = np.unique(extended, return_inverse=True)
                kinds = len(distinct)
            example_starts = np.empty(kinds, dtype=np.int64)
            example_starts[grams] = starts
            pairs, counts = np.unique(grams * len(self.lengths) + texts, return_counts=True)
            yield Ngrams(self, order, example_starts, *np.divmod(pairs, len(self.lengths)), counts)


@dataclass
class Ngrams:
    """One entry per n-gram and text that holds it, sorted by n-gram and then by text.

    The entries of one n-gram in one row are therefore neighbours, the prediction's first: a group.
    """

    corpus: Corpus
    order: int
    example_starts: np.ndarray  # (distinct n-grams,) where in the corpus each can be read
    gram: np.ndarray  # (entries,)
    text: np.ndarray
    count: np.ndarray

    def __post_init__(self) -> None:
        row = self.corpus.row_of_text[self.text]
        opens_group = np.diff(self.gram * self.corpus.rows + row, prepend=-1) != 0
        self.group = np.cumsum(opens_group) - 1  # (entries,)
        first = np.flatnonzero(opens_group)
        in_references = self.count * self.corpus.is_reference[self.text]
        self.group_row = row[first]  # (groups,), as are the rest
        self.group_gram = self.gram[first]
        self.in_prediction = self.count[first] - in_references[first]
        self.most_in_a_reference = np.maximum.reduceat(in_references, first)

    def document_counts(self) -> np.ndarray:
        """For each distinct n-gram, the number of rows whose references hold it."""
        return np.bincount(self.group_gram[self.most_in_a_reference > 0], minlength=len(self.example_starts))

    def spellings(self) -> list[str]:
        """Each distinct n-gram's words, joined by spaces."""
        vocabulary = np.array(self.corpus.vocabulary, dtype=object)
        words = self.corpus.words[self.example_starts[:, None] + np.arange(self.order)]
        return list(map(" ".join, vocabulary[words].tolist()))
