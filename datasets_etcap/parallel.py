"""Running one function over many items on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD_PER_WORKER = 4
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_function: Callable[[Any], Any]
_busy = _interrupted = False


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """Like `map`, in `workers` processes. `function` must pickle; each worker receives it once.

    Workers run only a few items ahead of the consumer, so memory does not grow with the number of items.
    """
    if workers <= 1:
        yield from map(function, items)
        return
    # Workers read these as they start. Each has a core to itself, so thread pools would only contend.
    added = [name for name in _THREAD_SETTINGS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (function,))
    try:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            with _interrupts_delayed(), _interrupts_masked():
                waiting.append(pool.submit(_call, item))
            if len(waiting) >= workers * _ITEMS_AHEAD_PER_WORKER:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise ChildProcessError("a worker process died, perhaps out of memory; try fewer workers") from error
    finally:
        with _interrupts_delayed():
            pool.shutdown(cancel_futures=True)
            for name in added:
                del os.environ[name]


@contextmanager
def _interrupts_delayed() -> Iterator[None]:
    """Ctrl-C inside the pool's own code can leave workers that nothing stops, and Python waits for them at exit.

    A signal mask is not enough, since another thread would take the signal and the main one still raise.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _interrupts_masked() -> Iterator[None]:
    """A worker started meanwhile inherits the mask, so Ctrl-C cannot reach it while it is still importing."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _abandon_work)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _abandon_work(*_: object) -> None:
    """Ctrl-C is the parent's to report, so it is raised only where the pool will carry it there."""
    global _interrupted
    _interrupted = True
    if _busy:
        raise KeyboardInterrupt


def _call(item: Any) -> Any:
    global _busy
    try:
        _busy = True
        if _interrupted:
            raise KeyboardInterrupt
        return _function(item)
    finally:
        _busy = False
