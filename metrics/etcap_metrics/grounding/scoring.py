"""The grounded scores: counts for each paragraph, pooled over any set of them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from etcap_metrics.checks import check_lengths, check_text
from etcap_metrics.grounding.facts import Facts, read_known_facts
from etcap_metrics.grounding.matching import judge
from etcap_metrics.grounding.vocabulary import Vocabulary, VocabularySource, as_vocabulary
from etcap_metrics.scores import Scores

# Each score is the sum of its first counts over the sum of its second.
_RATIOS = {
    "object_precision": (["objects_right"], ["objects_named"]),
    "object_recall": (["objects_right"], ["objects_present"]),
    "object_f1": (["objects_right"] * 2, ["objects_named", "objects_present"]),
    "small_object_f1": (["small_right"] * 2, ["small_named", "small_present"]),
    "colour_accuracy": (["colours_right"], ["colours_judged"]),
    "relation_accuracy": (["relations_right"], ["relations_judged"]),
}
GROUNDING_METRICS = tuple(_RATIOS)


def grounding_scores(
    predictions: Sequence[str], facts: Sequence[Mapping[str, Any] | str], vocabulary: VocabularySource
) -> Scores:
    """Score paragraphs against their scenes' facts. Each sample holds its own scores and its counts."""
    check_lengths(predictions=predictions, facts=facts)
    known = as_vocabulary(vocabulary)
    counts = [
        _count(check_text(row, "prediction", prediction), read_known_facts(row, truth, known), known)
        for row, (prediction, truth) in enumerate(zip(predictions, facts, strict=True))
    ]
    return Scores(pool_counts(counts), [pool_counts([each]) | each for each in counts])


def pool_counts(samples: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The scores of these samples together. A share of nothing, such as of no stated relations, is 0."""
    totals: Counter[str] = Counter()
    for sample in samples:
        totals.update(sample)
    return {
        name: sum(totals[key] for key in right) / (sum(totals[key] for key in judged) or 1)
        for name, (right, judged) in _RATIOS.items()
    }


def _count(prediction: str, facts: Facts, vocabulary: Vocabulary) -> dict[str, float]:
    mentions, statements = judge(prediction, facts, vocabulary)
    # An object outside the vocabulary is small, as it would be if a user added its category.
    small = [mention for mention in mentions if vocabulary.small.get(mention.category, True)]
    return {
        "objects_named": len(mentions),
        "objects_present": len(facts.objects),
        "objects_right": sum(mention.matched is not None for mention in mentions),
        "small_named": len(small),
        "small_present": sum(vocabulary.small[item.category] for item in facts.objects),
        "small_right": sum(mention.matched is not None for mention in small),
        "colours_judged": sum(mention.colour_right is not None for mention in mentions),
        "colours_right": sum(bool(mention.colour_right) for mention in mentions),
        "relations_judged": sum(statement.holds is not None for statement in statements),
        "relations_right": sum(bool(statement.holds) for statement in statements),
    }
