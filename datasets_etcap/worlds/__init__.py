"""How a scene is laid out, and what its task allows: the tabletop of the paper, or rooms."""

import lazy_loader

# The public names are in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
