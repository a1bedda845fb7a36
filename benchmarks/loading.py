"""`load_dataset("etcap")` with an empty cache: its time and memory, and the pictures that one worker reads.

python benchmarks/loading.py [FOLDER]
"""

import argparse
import os
import resource
import tempfile
import time

ROWS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", default="etcap")
    folder = parser.parse_args().folder
    os.environ["OMP_NUM_THREADS"] = "1"
    began = time.perf_counter()
    from datasets import disable_progress_bars, load_dataset

    disable_progress_bars()
    with tempfile.TemporaryDirectory() as cache:
        data = load_dataset(folder, cache_dir=cache)
        print(f"{data.num_rows} in {time.perf_counter() - began:.1f} s, with the import of `datasets`")
        began = time.perf_counter()
        data["train"][0]
        print(f"The first row: {time.perf_counter() - began:.1f} s")
        orders = {"in order": data["train"], "shuffled": data["train"].shuffle(seed=0)}
        for name, rows in orders.items():
            began = time.perf_counter()
            pictures = sum(len(row["images"]) for row in rows.select(range(1, ROWS)))
            print(f"{pictures / (time.perf_counter() - began):.0f} pictures/s {name}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
