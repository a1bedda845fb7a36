"""The objects that scenes are made of: a built-in library of 57 categories, and real meshes."""

import lazy_loader

# The public names are in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
