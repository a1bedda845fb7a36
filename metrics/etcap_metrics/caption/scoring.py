"""Every caption score of a corpus, with its length-penalised form."""

import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from etcap_metrics.caption.bleu import BleuTally, bleu_from_counts
from etcap_metrics.caption.cider import CiderTally
from etcap_metrics.caption.frequencies import DocumentFrequencies
from etcap_metrics.caption.inputs import check_caption_columns
from etcap_metrics.caption.meteor import METEOR_VARIANT, meteor
from etcap_metrics.caption.ngrams import Corpus
from etcap_metrics.caption.rouge import rouge_l
from etcap_metrics.caption.spice import SPICE_VARIANT, spice
from etcap_metrics.caption.tokeniser import tokenise
from etcap_metrics.checks import choose_metrics
from etcap_metrics.graph import graph_f1
from etcap_metrics.scores import Scores, ScoreUnavailableError

_BLEU = ("bleu1", "bleu2", "bleu3", "bleu4")
CAPTION_METRICS = (*_BLEU, "meteor", "rouge_l", "cider", "spice", "graph_f1")
JAVA_FREE_METRICS = tuple(name for name in CAPTION_METRICS if name not in ("meteor", "spice"))

_FEW_DOCUMENTS = 30
_VARIANTS = {"meteor": METEOR_VARIANT, "spice": SPICE_VARIANT}


class SmallCorpusWarning(UserWarning):
    """CIDEr-D's n-gram weights came from too few references to mean much."""


def caption_scores(
    predictions: Sequence[str],
    references: Sequence[Sequence[str] | str],
    predicted_views: Sequence[int] | None = None,
    oracle_views: Sequence[int] | None = None,
    metrics: str | Iterable[str] | None = None,
    document_frequencies: DocumentFrequencies | str | Path | None = None,
) -> Scores:
    """Score raw predictions against each one's raw references.

    With both view counts (the start included), every score also comes length-penalised, as `<name>_l`.
    `metrics` chooses among `CAPTION_METRICS`. `document_frequencies`, or the path of saved ones, replaces
    the n-gram weights that CIDEr-D otherwise takes from these references.
    """
    names = choose_metrics(metrics, CAPTION_METRICS)
    columns = check_caption_columns(predictions, references, predicted_views, oracle_views)
    if isinstance(document_frequencies, str | Path):
        document_frequencies = DocumentFrequencies.load(document_frequencies)
    captions = _Captions(columns["predictions"], columns["references"])
    if {*_BLEU, "cider"}.intersection(names):
        captions.count_ngrams(document_frequencies)

    result = Scores(samples=[{} for _ in columns["predictions"]])
    for name in names:
        try:
            result.add(name, *captions.score(name))
        except ScoreUnavailableError as reason:
            result.skip(name, str(reason))
    result.notes |= {name: variant for name, variant in _VARIANTS.items() if name in result.scores}
    if "cider" in names and document_frequencies is None:
        _warn_of_small_corpus(result, captions.reference_tokens)
    _add_length_penalties(result, columns)
    return result


def bleu_counts(predictions: Sequence[str], references: Sequence[Sequence[str] | str]) -> np.ndarray:
    """Each row's counts, whose sum over any rows `bleu_from_counts` scores: a bootstrap needs no more."""
    captions = _Captions(**check_caption_columns(predictions, references))
    captions.count_ngrams(None)
    return captions.bleu_counts


class _Captions:
    """The texts, and the work on them that several scores share."""

    def __init__(self, predictions: list[str], references: list[list[str]]) -> None:
        composed = partial(unicodedata.normalize, "NFC")
        self.predictions = list(map(composed, predictions))
        self.references = [list(map(composed, texts)) for texts in references]
        self.prediction_tokens = list(map(tokenise, predictions))
        self.reference_tokens = [list(map(tokenise, texts)) for texts in references]

    def count_ngrams(self, frequencies: DocumentFrequencies | None) -> None:
        corpus = Corpus(self.prediction_tokens, self.reference_tokens)
        bleu, self.cider = BleuTally(corpus), CiderTally(corpus, frequencies)
        for ngrams in corpus.ngrams():
            bleu.add(ngrams)
            self.cider.add(ngrams)
        self.bleu_counts = bleu.counts()

    def score(self, name: str) -> tuple[list[float], float | None]:
        """Each row's value, and the corpus's where that is not their mean."""
        if name in _BLEU:
            order = _BLEU.index(name)
            pooled = bleu_from_counts(self.bleu_counts.sum(axis=1, keepdims=True))
            return bleu_from_counts(self.bleu_counts)[order].tolist(), pooled[order].item()
        if name == "cider":
            return self.cider.row_scores().tolist(), None
        if name == "rouge_l":
            return list(map(rouge_l, self.prediction_tokens, self.reference_tokens)), None
        if name == "meteor":
            return meteor(self.prediction_tokens, self.reference_tokens)
        if name == "spice":
            return spice(self.predictions, self.references), None
        return list(map(graph_f1, self.predictions, self.references)), None


def _warn_of_small_corpus(result: Scores, references: list[list[str]]) -> None:
    documents = len(set(map(frozenset, references)))
    if documents < _FEW_DOCUMENTS:
        result.notes["cider"] = (
            f"CIDEr-D is unreliable with so few distinct sets of references ({documents}); "
            f"score {_FEW_DOCUMENTS} or more, or give stored document frequencies"
        )
        warnings.warn(result.notes["cider"], SmallCorpusWarning, stacklevel=3)


def _add_length_penalties(result: Scores, columns: dict[str, list]) -> None:
    names = list(result.scores)
    if "oracle_views" not in columns:
        result.skipped |= {f"{name}_l": "needs predicted_views and oracle_views" for name in names}
        return
    ratios = np.divide(
        columns["oracle_views"], np.maximum(columns["oracle_views"], columns["predicted_views"])
    )
    for name in names:
        result.add(f"{name}_l", (ratios * [sample[name] for sample in result.samples]).tolist())
