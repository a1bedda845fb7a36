"""How fast `cabot generate` is, and how much memory and disk it takes. Linux and macOS.

python benchmarks/generation.py [--scenes 10000] [--framed-scenes 100] [--workers 2] [--out DIR]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from datasets_etcap.annotation import Planner
from datasets_etcap.dataset import read_scenes
from datasets_etcap.simulator import Occupancy, nearest_cell

PLANNED_SCENES = 100
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


def generate(scenes: int, folder: Path, workers: int, frames: bool) -> None:
    """Run the real command, start-up included, and print its row."""
    command = [sys.executable, "-m", "explore_and_tell", "generate", "--json", "--out", str(folder)]
    command += ["--scenes", str(scenes), "--workers", str(workers), *([] if frames else ["--no-frames"])]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)  # covers its workers; the peak is the largest one's
    seconds = time.perf_counter() - start
    if status:
        sys.exit("cabot generate failed")
    cells = (
        f"{scenes:,}",
        "yes" if frames else "no",
        f"{seconds / 60:.1f}",
        f"{scenes / seconds:.1f}",
        f"{(usage.ru_utime + usage.ru_stime) / scenes:.3f}",
        f"{json.loads(printed)['bytes'] / 1e6:,.1f}",
        f"{usage.ru_maxrss * RSS_UNIT / 1e6:,.0f}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def time_planning(folder: Path) -> None:
    """One viewpoint from one start: the search, the path and its actions."""
    milliseconds = []
    for record in read_scenes(folder, "train")[:PLANNED_SCENES]:
        assert record.scene is not None
        occupancy = Occupancy(record.scene)
        for trajectory in record.trajectories[::3]:
            start = time.perf_counter()
            Planner(occupancy, nearest_cell(trajectory.poses[-1].position)).trajectory(trajectory.poses[0])
            milliseconds.append(1000 * (time.perf_counter() - start))
    median, slow = np.percentile(milliseconds, (50, 99))
    print(f"\nPlanning to one viewpoint: median {median:.1f} ms, 99th percentile {slow:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=10_000, help="without frames; a tenth is run too")
    parser.add_argument("--framed-scenes", type=int, default=100)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the full-size dataset")
    args = parser.parse_args()
    if args.out and args.out.exists():
        parser.error(f"{args.out} exists, and a run that resumed would not be a fair timing")

    print("| Scenes | Frames | Minutes | Scenes/s | CPU s/scene | MB on disk | Peak MB of any process |")
    print("| --- " * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        full = args.out or Path(scratch, "full")
        generate(args.scenes, full, args.workers, frames=False)
        generate(max(args.scenes // 10, 1), Path(scratch, "tenth"), args.workers, frames=False)
        generate(args.framed_scenes, Path(scratch, "framed"), args.workers, frames=True)
        time_planning(full)


if __name__ == "__main__":
    main()
