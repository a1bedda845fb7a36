"""The `evaluate` module for navigation scores. README.md is its card."""

import json
from typing import Any, ClassVar

from datasets import Image, List, Value

from etcap_metrics import NAVIGATION_METRICS, Scores, navigation_scores
from etcap_metrics.checks import check_lengths
from etcap_metrics.evaluate_module import ColumnMetric
from etcap_metrics.navigation.episode import ScoredFlight, as_picture

# Arrow has no column for mappings with free keys, so these are stored as JSON.
AREAS = ("areas", "good_areas")


class EmbodiedNavigation(ColumnMetric):
    """Navigation error, image similarity and segmentation similarity, each also length-penalised."""

    columns: ClassVar = {
        "positions": List(List(Value("float64"))),
        "good_positions": List(List(Value("float64"))),
        "oracle_views": Value("int64"),
        "areas": Value("string"),
        "good_areas": Value("string"),
    }
    optional_columns: ClassVar = {"images": List(Image()), "good_images": List(Image())}
    metric_names = NAVIGATION_METRICS

    def stored_form(self, batch: dict[str, Any]) -> dict[str, list]:
        check_lengths(**{"positions": None} | batch)
        episodes = [ScoredFlight.from_row(index, row) for index, row in enumerate(_rows(batch))]
        stored = {name: [getattr(episode, name) for episode in episodes] for name in (*self.columns, *batch)}
        for name in AREAS:
            stored[name] = list(map(json.dumps, stored[name]))
        for name in stored.keys() & self.optional_columns:
            stored[name] = [
                images and [as_picture(index, image) for image in images]
                for index, images in enumerate(stored[name])
            ]
        return stored

    def score(self, **inputs: Any) -> Scores:
        columns = {name: inputs[name] for name in self.columns | self.optional_columns if name in inputs}
        check_lengths(**columns)
        columns |= {name: list(map(json.loads, columns[name])) for name in AREAS}
        options = {name: inputs[name] for name in ("metrics", "encoder") if name in inputs}
        return navigation_scores(_rows(columns), **options)


def _rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
