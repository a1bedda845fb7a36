"""Closed-loop evaluation: choose episodes, fly and caption them, score them, and report."""
