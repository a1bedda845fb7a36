"""Navigators and captioners: CaBOT, the baselines, and the interfaces that a user's own agent follows."""
