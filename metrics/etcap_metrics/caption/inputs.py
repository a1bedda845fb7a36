"""Checking the columns that caption scores read."""

from typing import Any

from etcap_metrics.checks import RowError, check_lengths, check_text, check_view_count, is_list
from etcap_metrics.scores import ScoreInputError


def check_caption_columns(
    predictions: Any, references: Any, predicted_views: Any = None, oracle_views: Any = None
) -> dict[str, list]:
    """The columns as plain lists. The view counts are present only if they were given."""
    if (predicted_views is None) != (oracle_views is None):
        raise ScoreInputError("give both predicted_views and oracle_views, or neither")
    views = {} if oracle_views is None else {"predicted_views": predicted_views, "oracle_views": oracle_views}
    check_lengths(predictions=predictions, references=references, **views)
    columns: dict[str, list] = {
        "predictions": [check_text(index, "the prediction", text) for index, text in enumerate(predictions)],
        "references": check_references(references),
    }
    for name, counts in views.items():
        columns[name] = [check_view_count(index, name, count) for index, count in enumerate(counts)]
    return columns


def check_references(references: Any) -> list[list[str]]:
    """Each row's references as a list. A bare text is one reference, and blank ones are padding."""
    rows = []
    for index, given in enumerate(references):
        listed = given if is_list(given) else [given]
        texts = [check_text(index, "a reference", text) for text in listed if text is not None]
        rows.append([text for text in texts if text.strip()])
        if not rows[-1]:
            raise RowError(index, "has no references")
    return rows
