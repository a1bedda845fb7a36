"""Starting and ending quickly, for commands whose time goes mostly on importing torch and transformers."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Those imports make many lasting objects, and searching them for garbage takes a fifth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Python would search them once more as it exits
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
