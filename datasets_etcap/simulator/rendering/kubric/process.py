"""Finding Kubric's environment, and talking to the worker process that runs in it."""

import atexit
import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from datasets_etcap.errors import InputError

ENVIRONMENT_VARIABLE = "ETCAP_KUBRIC_ENV"
DEFAULT_ENVIRONMENT = Path(__file__).resolve().parents[4] / ".venv-kubric"


def kubric_python() -> Path:
    """The interpreter of Kubric's environment: `$ETCAP_KUBRIC_ENV`, or else what `make kubric` built."""
    folder = Path(os.environ.get(ENVIRONMENT_VARIABLE) or DEFAULT_ENVIRONMENT).expanduser().absolute()
    for python in (folder / "bin" / "python", folder / "Scripts" / "python.exe"):
        if python.is_file():
            return python
    raise InputError(
        f"{folder}: no Kubric environment here; run `make kubric` in the repository, "
        f"or set {ENVIRONMENT_VARIABLE} to the folder that it built"
    )


class BlenderProcess:
    """Starts Blender on the first request, and again after a failure or an interruption."""

    def __init__(self, python: Path) -> None:
        self.python = python
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._lock:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                with suppress(BrokenPipeError):
                    print(json.dumps(request), file=process.stdin, flush=True)
                if reply := process.stdout.readline():
                    return json.loads(reply)
                raise InputError(
                    f"{self.python}: Kubric stopped with status {process.wait()} ({self._last_words()}); "
                    "if its environment is incomplete, run `make kubric` again"
                )
            except BaseException:
                self.stop()  # or a late reply would be taken for the answer to the next request
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(BrokenPipeError), process, self._log:
                process.kill()

    def _start(self) -> "subprocess.Popen[str]":
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (open for as long as the worker runs)
        # -E: our PYTHONPATH could bring in a numpy that Blender cannot use.
        command = [str(self.python), "-E", str(Path(__file__).with_name("worker"))]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, text=True)
        return self._process

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines() or ["no message"]
        errors = [line for line in lines if "Error" in line]
        return (errors or lines)[-1].strip()[:300]


def shared_worker() -> BlenderProcess:
    """One worker serves all of this process's renderers, since Blender takes seconds to start."""
    return _worker(kubric_python(), os.getpid())


@cache
def _worker(python: Path, process_id: int) -> BlenderProcess:
    worker = BlenderProcess(python)
    # A forked child inherits this handler, and must leave its parent's worker alone.
    atexit.register(lambda: worker.stop() if os.getpid() == process_id else None)
    return worker
