"""The `evaluate` module for caption scores. README.md is its card."""

from pathlib import Path
from typing import Any, ClassVar

from datasets import List, Value

from etcap_metrics import CAPTION_METRICS, DocumentFrequencies, Scores, caption_scores
from etcap_metrics.caption.inputs import check_caption_columns
from etcap_metrics.evaluate_module import ColumnMetric


class EmbodiedCaption(ColumnMetric):
    """BLEU-1 to 4, METEOR, ROUGE-L, CIDEr-D, SPICE and graph F1, each also length-penalised."""

    columns: ClassVar = {"predictions": Value("string"), "references": List(Value("string"))}
    optional_columns: ClassVar = {"predicted_views": Value("int64"), "oracle_views": Value("int64")}
    metric_names = CAPTION_METRICS

    def stored_form(self, batch: dict[str, Any]) -> dict[str, list]:
        return check_caption_columns(*map(batch.get, self.columns | self.optional_columns))

    def compute(self, **inputs: Any) -> dict[str, Any] | None:
        """Read stored frequencies first, so that a wrong path does not cost the rows added so far."""
        if isinstance(inputs.get("document_frequencies"), str | Path):
            inputs["document_frequencies"] = DocumentFrequencies.load(inputs["document_frequencies"])
        return super().compute(**inputs)

    def score(self, **inputs: Any) -> Scores:
        names = (*self.columns, *self.optional_columns, "metrics", "document_frequencies")
        return caption_scores(**{name: inputs[name] for name in names if name in inputs})
