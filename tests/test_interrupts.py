"""Ctrl-C as a terminal sends it: to the command and all its workers, in the middle of the work."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

termios = pytest.importorskip("termios")

CABOT, TRAIN = ["-m", "explore_and_tell"], ["-m", "cabot_training"]
# Each command, the progress that it must show before it is interrupted, and what only a finished run has.
COMMANDS = {
    "explore": ([*CABOT, "explore", "--out", "out"], b"Loading CaBOT", "out/episode.*"),
    "generate": (
        [*CABOT, "generate", "--scenes", "2000", "--workers", "2", "--no-frames", "--out", "out"],
        b"/2000",
        "out/README.md",
    ),
    "evaluate": (
        [*CABOT, "evaluate", "--split", "test", "--limit", "400", "--workers", "2", "--out", "out"],
        b"/400",
        "out/report.*",
    ),
    "train": ([*TRAIN, "tiny", "output=out", "finder.steps=5000"], b"/5000", "out/cabot"),
}


def read(terminal):
    try:
        return os.read(terminal, 4096)
    except OSError:  # every writer has gone
        return b""


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.slow
def test_ctrl_c_leaves_one_line_and_nothing_half_written(name, tmp_path):
    arguments, progress, finished = COMMANDS[name]
    terminal, screen = os.openpty()
    termios.tcsetwinsize(screen, (24, 120))
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=tmp_path, stderr=screen, start_new_session=True
    ) as process:
        os.close(screen)
        watchdog = threading.Timer(300, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            shown = b""
            while progress not in shown:
                shown += (more := read(terminal))
                assert more, shown.decode()
            time.sleep(0.2)  # so that workers are in the middle of starting
            os.killpg(process.pid, signal.SIGINT)
            shown += b"".join(iter(lambda: read(terminal), b""))
        finally:
            watchdog.cancel()
            os.close(terminal)
    assert b"Traceback" not in shown and shown.endswith(b": interrupted\r\n"), shown.decode()
    assert process.returncode == 130
    assert not [*tmp_path.glob(finished), *tmp_path.rglob(".partial-*")]


# What differs there: signals cannot be sent to a thread, and `os.kill` ends the process.
AS_ON_WINDOWS = "del signal.pthread_kill; os.kill = lambda process, number: os._exit(number)"


@pytest.mark.parametrize("system", ["", AS_ON_WINDOWS], ids=["posix", "windows"])
@pytest.mark.parametrize("reaction", ["pass", "raise ImportError('initialization failed')"])
def test_a_library_cannot_swallow_or_disguise_ctrl_c_while_it_is_imported(reaction, system, tmp_path):
    (tmp_path / "library.py").write_text(
        f"import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept BaseException:\n    {reaction}\n"
    )
    script = f"""
import os, signal, sys, time
from explore_and_tell.cli import run_command

def work():
    import library
    for _ in range({3000 if system else 1}):  # only on Windows does another thread's signal end a sleep
        time.sleep({0.01 if system else 30})

{system}
sys.exit(run_command("job", work, as_json=False))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "job: interrupted\n")


STOPPING_WORKERS = """
import multiprocessing, os, signal, threading, time
from datasets_etcap.parallel import ordered_map

results = ordered_map(time.sleep, [0, 2, 2], workers=2)
next(results)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    results.close()
    time.sleep(30)
except KeyboardInterrupt:
    print(len(multiprocessing.active_children()), "workers left")
"""


def test_ctrl_c_while_workers_are_stopping_arrives_once_they_have_gone():
    command = [sys.executable, "-c", STOPPING_WORKERS]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0 workers left\n", "")
