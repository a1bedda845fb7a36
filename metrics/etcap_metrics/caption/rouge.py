"""ROUGE-L as pycocoevalcap defines it: the best precision and the best recall over the references."""

from collections.abc import Sequence

_BETA = 1.2


def rouge_l(prediction: str, references: Sequence[str]) -> float:
    """The score of one tokenised prediction."""
    if not prediction:
        return 0.0
    words = prediction.split(" ")
    places: dict[str, int] = {}
    for place, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << place
    precision = recall = 0.0
    for reference in references:
        reference_words = reference.split(" ")
        common = _common_subsequence_length(places, len(words), reference_words)
        precision = max(precision, common / len(words))
        recall = max(recall, common / len(reference_words))
    if not precision:
        return 0.0
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)


def _common_subsequence_length(places: dict[str, int], length: int, words: list[str]) -> int:
    """The bit-parallel method: one integer holds a row of the usual table, a zero bit for each step up."""
    row = full = (1 << length) - 1
    for mask in filter(None, map(places.get, words)):
        matched = row & mask
        row = (row + matched) | (row - matched)
    return length - (row & full).bit_count()
