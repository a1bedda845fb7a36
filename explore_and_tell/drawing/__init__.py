"""Pictures of an episode: the top-down map and the animation of a flight."""
