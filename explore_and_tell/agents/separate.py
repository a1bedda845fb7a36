"""CaBOT in a process of its own, so that importing torch overlaps with whatever its caller does first."""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from datasets_etcap.errors import InputError
from datasets_etcap.parallel import available_cores
from explore_and_tell.agents.interfaces import AgentUnavailableError, Captioner, Navigator, Observation
from explore_and_tell.checkpoint import load_cabot


class _Halves:
    """Loads on `load`, and answers calls by their names."""

    def call(self, method: str, *arguments: Any) -> Any:
        if method != "load":
            return getattr(self.captioner if method == "describe" else self.navigator, method)(*arguments)
        from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent

        loaded = load_cabot(*arguments)
        self.navigator: Navigator = CabotNavigatorAgent(*loaded)
        self.captioner: Captioner = CabotCaptionerAgent(*loaded)
        return None


class _Remote:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def call(self, *request: Any) -> Any:
        try:
            self.connection.send(request)
            error, result = self.connection.recv()
        except (EOFError, ConnectionError):
            raise AgentUnavailableError(
                "the model's process has ended; it may have run out of memory"
            ) from None
        if error:
            raise error(result)
        return result


class SeparateCabot(Navigator, Captioner):
    def __init__(self, halves: _Halves | _Remote) -> None:
        self._call = halves.call

    def load(self, folder: str | Path, device: str, names: Sequence[str]) -> None:
        """As `load_cabot`. It waits for the imports."""
        self._call("load", folder, device, names)

    def reset(self) -> None:
        self._call("reset")

    def select_actions(self, observations: Sequence[Observation]) -> Any:
        return self._call("select_actions", observations)

    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> list[str]:
        return self._call("describe", episodes)


@contextmanager
def starting_cabot() -> Iterator[SeparateCabot]:
    """It stays in this process where another would gain nothing, or could not be forked safely."""
    if "torch" in sys.modules or available_cores() < 2 or sys.platform != "linux":
        yield SeparateCabot(_Halves())
        return
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, ours), daemon=True)
    process.start()
    theirs.close()
    try:
        yield SeparateCabot(_Remote(ours))
    finally:
        process.kill()  # which also spares the second that torch takes to shut down


def _serve(connection: Connection, callers_end: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller reports it, and ends this process
    callers_end.close()
    halves = _Halves()
    with suppress(ImportError):  # `load` meets it again, and reports it
        import explore_and_tell.agents.cabot  # noqa: F401
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            try:
                answer: tuple[type | None, Any] = None, halves.call(*request)
            except (InputError, OSError) as error:
                answer = InputError if isinstance(error, InputError) else OSError, str(error)
            except Exception:
                answer = RuntimeError, traceback.format_exc()
            connection.send(answer)
    os._exit(0)
