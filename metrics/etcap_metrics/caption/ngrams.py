"""The n-gram counts of a whole corpus as flat arrays, which BLEU and CIDEr-D share."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

MAX_ORDER = 4
# N-grams are counted in parts, by their first word, so that the working arrays stay small.
_MOST_PARTS, _WORDS_PER_PART = 32, 30_000


class Corpus:
    """Tokenised texts with their words numbered. Each row's prediction comes before its references."""

    def __init__(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        words = array("i")
        ends = [0]
        for prediction, row_references in zip(predictions, references, strict=True):
            for text in (prediction, *row_references):
                words.fromlist(list(map(numbers.__getitem__, text.split())))
                ends.append(len(words))
        self.vocabulary = np.array(list(numbers), dtype=object)
        self.words = np.asarray(words)
        self.lengths = np.diff(ends)  # (texts,)
        self.rows = len(predictions)
        self.reference_counts = np.array([len(texts) for texts in references])  # (rows,)
        texts_per_row = self.reference_counts + 1
        self.prediction_of_row = np.cumsum(texts_per_row) - texts_per_row  # (rows,) text numbers
        self.row_of_text = np.repeat(np.arange(self.rows), texts_per_row)
        self.is_reference = np.ones(len(self.lengths), dtype=bool)
        self.is_reference[self.prediction_of_row] = False

    def ngrams(self) -> Iterator["Ngrams"]:
        """The counts, in parts of one order each. No n-gram is in two parts."""
        ends = np.cumsum(self.lengths)
        text_of_word = np.repeat(np.arange(len(ends), dtype=np.int32), self.lengths)
        parts = min(1 + len(self.words) // _WORDS_PER_PART, _MOST_PARTS)
        part_of_word = (self.words % parts).astype(np.uint8)
        for part in range(parts):
            starts = np.flatnonzero(part_of_word == part)
            texts, grams = text_of_word[starts], np.zeros_like(starts)
            for order in range(1, MAX_ORDER + 1):
                fits = starts + order <= ends[texts]
                starts, texts = starts[fits], texts[fits]
                extended = grams[fits] * len(self.vocabulary) + self.words[starts + order - 1]
                ranked = np.argsort(extended, kind="stable")  # equal n-grams stay in the order of their texts
                starts, texts, opens_gram = starts[ranked], texts[ranked], _opens_run(extended[ranked])
                grams = np.cumsum(opens_gram) - 1
                entries = np.flatnonzero(opens_gram | _opens_run(texts))
                counts = np.diff(entries, append=len(starts))
                yield Ngrams(self, order, starts[opens_gram], grams[entries], texts[entries], counts)


def _opens_run(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before."""
    opens = np.ones(len(values), dtype=bool)
    opens[1:] = values[1:] != values[:-1]
    return opens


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
        opens_group = _opens_run(self.gram) | _opens_run(row)
        self.group = np.cumsum(opens_group) - 1  # (entries,)
        first = np.flatnonzero(opens_group)
        in_references = self.count * self.corpus.is_reference[self.text]
        self.group_row = row[first]  # (groups,), as are the rest
        self.group_gram = self.gram[first]
        self.in_prediction = self.count[first] - in_references[first]
        self.most_in_a_reference = np.zeros_like(first)
        np.maximum.at(self.most_in_a_reference, self.group, in_references)

    def document_counts(self) -> np.ndarray:
        """For each distinct n-gram, the number of rows whose references hold it."""
        return np.bincount(self.group_gram[self.most_in_a_reference > 0], minlength=len(self.example_starts))

    def spellings(self) -> list[str]:
        """Each distinct n-gram's words, joined by spaces."""
        words = self.corpus.words[self.example_starts[:, None] + np.arange(self.order)]
        return list(map(" ".join, self.corpus.vocabulary[words].tolist()))
