"""The `evaluate` module for caption scores. README.md is its card."""

from typing import Any, ClassVar

from datasets import List, Value

from etcap_metrics import Scores, caption_scores
from etcap_metrics.caption.inputs import check_caption_columns
from etcap_metrics.evaluate_module import ColumnMetric


class EmbodiedCaption(ColumnMetric):
    """BLEU-1 to 4, METEOR, ROUGE-L, CIDEr-D, SPICE and graph F1, each also length-penalised."""

    columns: ClassVar = {"predictions": Value("string"), "references": List(Value("string"))}
    optional_columns: ClassVar = {"predicted_views": Value("int64"), "oracle_views": Value("int64")}

    def stored_form(self, batch: dict[str, Any]) -> dict[str, list]:
        return check_caption_columns(*map(batch.get, self.columns | self.optional_columns))

    def score(self, **inputs: Any) -> Scores:
        names = (*self.columns, *self.optional_columns, "metrics", "document_frequencies")
        return caption_scores(**{name: inputs[name] for name in names if name in inputs})
