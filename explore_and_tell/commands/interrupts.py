"""Ctrl-C that is neither lost nor disguised."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupts_after_imports() -> Iterator[None]:
    """Hold a first Ctrl-C until the import under way is over. A second one acts at once.

    Libraries that probe for optional packages swallow it, and compiled ones turn it into an `ImportError`.
    """
    main, over = threading.main_thread(), threading.Event()
    if (
        threading.current_thread() is not main
        or signal.getsignal(signal.SIGINT) != signal.default_int_handler
    ):
        yield
        return

    def interrupt_later() -> None:
        while not over.wait(0.01):
            if not _is_importing(sys._current_frames().get(main.ident or 0)):
                _interrupt(main)
                return

    def handle(_: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if not _is_importing(frame):
            raise KeyboardInterrupt
        threading.Thread(target=interrupt_later, daemon=True).start()

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(main: threading.Thread) -> None:
    """Each way also ends a sleep. On Windows `os.kill` would end the process, with no clean-up."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(main.ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


def _is_importing(frame: FrameType | None) -> bool:
    callers = traceback.walk_stack(frame) if frame else ()
    return any(caller.f_code.co_filename == "<frozen importlib._bootstrap>" for caller, _ in callers)
