"""The time and peak memory of `cabot caption --model open` on a 1080p video of one minute, and of ten.

    python benchmarks/videos.py FOLDER

The video pans over the photographs in FOLDER. The long one is the short one ten times over.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

RATE, SECONDS, SHOTS = 30, 60, 15


def film(photographs: list[Path], path: Path) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", rate=RATE, options={"preset": "ultrafast", "g": "30", "crf": "20"}
        )
        stream.width, stream.height = 1920, 1080
        for photograph in photographs[:SHOTS]:
            wide = np.array(Image.open(photograph).convert("RGB").resize((2160, 1080)))
            for left in np.linspace(0, 240, RATE * SECONDS // SHOTS).astype(int):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(wide[:, left : left + 1920]), "rgb24")
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def repeat(short: Path, path: Path, times: int) -> None:
    with av.open(str(path), "w") as target:
        for number in range(times):
            with av.open(str(short)) as source:
                if number == 0:
                    stream = target.add_stream_from_template(source.streams.video[0])
                for packet in (each for each in source.demux() if each.size):
                    shift = int(number * SECONDS / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    target.mux(packet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    photographs = sorted(parser.parse_args().folder.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch, "one minute.mp4"), Path(scratch, "ten minutes.mp4")
        film(photographs, short)
        repeat(short, long, 10)
        for path in (short, long):
            began = time.perf_counter()
            command = [sys.executable, "-m", "explore_and_tell", "caption", path, "--model", "open", "--json"]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                result = json.loads(process.stdout.read())
                usage = os.wait4(process.pid, 0)[2]
            seconds, views = time.perf_counter() - began, len(result["views"])
            print(f"{path.stem}: {seconds:.0f} s, {usage.ru_maxrss / 1e6:.2f} GB, {views} views")
            print(f"  {result['paragraph']}", flush=True)


if __name__ == "__main__":
    main()
