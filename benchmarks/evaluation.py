"""Time `cabot evaluate`, and watch the memory of all its processes together.

Options are passed on to it. By default it runs the whole test split; try `--limit 200` for a quick look.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil


def resident_bytes(process: psutil.Process) -> int:
    """Libraries that the processes share count once for each, so this errs on the high side."""
    with contextlib.suppress(psutil.NoSuchProcess):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--out", type=Path, help="keep the report here")
    args, options = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        if any(out.glob("unfinished-*")):
            sys.exit(f"{out} holds an unfinished run, which would be resumed and so look fast")
        command = [sys.executable, "-m", "explore_and_tell", "evaluate", "--split", args.split, "--out", out]
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([*command, *options], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(0.2)
        seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(process.returncode)
        report = json.loads((out / "report.json").read_bytes())

    episodes = report["episodes"]
    print(f"{'episodes':>9}{'mean views':>12}{'minutes':>9}{'episodes/s':>12}{'peak GB':>9}")
    print(
        f"{episodes:9}{report['scores']['views']:12.2f}{seconds / 60:9.2f}{episodes / seconds:12.2f}{peak / 1e9:9.2f}"
    )


if __name__ == "__main__":
    main()
