"""Agents' defaults, apart from the agents so that `cabot --help` can show them without importing torch."""

PATIENCE = 2  # views
