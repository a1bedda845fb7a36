"""Scene graphs of English paragraphs, and the F-score between them."""

from etcap_metrics.graph.score import f_score, graph_f1, graph_tuples

__all__ = ["f_score", "graph_f1", "graph_tuples"]
