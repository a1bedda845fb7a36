"""Object F1 against the views used: how soon a flight has seen enough to tell of the scene."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from etcap_metrics.grounding.scoring import grounding_scores
from etcap_metrics.grounding.vocabulary import VocabularySource
from etcap_metrics.scores import ScoreInputError, Scores

AREA = "object_f1_area"
_RIGHT, _JUDGED = "twice_right_at_", "named_and_present_at_"


def curve_scores(
    paragraphs: Mapping[int, Sequence[str]],
    facts: Sequence[Mapping[str, Any] | str],
    vocabulary: VocabularySource,
) -> Scores:
    """`paragraphs` has, for each number of views, what every episode said after so many or at its earlier end.

    It gives `object_f1_at_N` for each, and `object_f1_area`: the mean height of the lines between them.
    """
    if len(paragraphs) < 2:
        raise ScoreInputError("a curve needs paragraphs after at least two numbers of views")
    counts: list[dict[str, float]] = [{} for _ in facts]
    for views, said in paragraphs.items():
        for own, sample in zip(counts, grounding_scores(said, facts, vocabulary).samples, strict=True):
            own[f"{_RIGHT}{views}"] = 2 * sample["objects_right"]
            own[f"{_JUDGED}{views}"] = sample["objects_named"] + sample["objects_present"]
    totals = {key: sum(own[key] for own in counts) for key in counts[0]}
    return Scores(pool_curve(totals), [pool_curve(own) | own for own in counts])


def pool_curve(totals: Mapping[str, Any]) -> dict[str, Any]:
    """From the sums of any samples' counts, as numbers or as arrays. Without such counts it gives nothing."""
    budgets = sorted(int(key.removeprefix(_RIGHT)) for key in totals if key.startswith(_RIGHT))
    points = {
        f"object_f1_at_{views}": totals[f"{_RIGHT}{views}"] / totals[f"{_JUDGED}{views}"] for views in budgets
    }
    if not points:
        return {}
    area = np.trapezoid(list(points.values()), budgets, axis=0) / (budgets[-1] - budgets[0])
    return points | {AREA: area if area.ndim else float(area)}
