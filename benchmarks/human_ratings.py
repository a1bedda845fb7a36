"""How well `graph_f1` agrees with human ratings of captions, as Kendall's tau-c.

Each line of the file is JSON with a `prediction`, its `references` and its `ratings`. Every rating counts as one
judgement, as is usual for the expert ratings of Flickr8k (Hodosh et al., 2013).
"""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any

from scipy.stats import kendalltau

from etcap_metrics.graph import graph_f1


def read_rows(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file if line.strip()]


def tau_c(rows: list[dict[str, Any]]) -> float:
    scores = [graph_f1(row["prediction"], row["references"]) for row in rows]
    pairs = [(score, rating) for score, row in zip(scores, rows, strict=True) for rating in row["ratings"]]
    return float(kendalltau(*zip(*pairs, strict=True), variant="c").statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="rated captions, as .jsonl or .jsonl.gz")
    args = parser.parse_args()
    rows = read_rows(args.file)
    print(f"Kendall's tau-c of graph_f1 on {len(rows):,} captions of {args.file.name}: {tau_c(rows):.4f}")


if __name__ == "__main__":
    main()
