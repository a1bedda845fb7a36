"""Adapting a trained checkpoint to a user's objects and paragraphs."""
