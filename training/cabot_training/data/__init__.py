"""What the stages learn from: samples, and the caches that keep them."""
