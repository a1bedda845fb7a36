"""Pictures: the top-down map of an episode, the animation of a flight, and contact sheets of objects."""
