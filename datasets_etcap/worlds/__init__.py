"""How a scene is laid out, and what its task allows: the tabletop of the paper, or rooms."""
