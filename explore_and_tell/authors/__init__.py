"""Importing the two checkpoint files of the paper's authors. docs/reproducing.md says how they are laid out."""
