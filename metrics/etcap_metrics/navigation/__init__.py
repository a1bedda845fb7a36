"""Scores that compare the views of a trajectory with a scene's good viewpoints."""

from etcap_metrics.navigation.encoders import DEFAULT_ENCODER, ImageEncoder, load_encoder
from etcap_metrics.navigation.scoring import NAVIGATION_METRICS, navigation_scores

__all__ = ["DEFAULT_ENCODER", "NAVIGATION_METRICS", "ImageEncoder", "load_encoder", "navigation_scores"]
