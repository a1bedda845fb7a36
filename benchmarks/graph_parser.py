"""How closely the scene-graph parser agrees with human scene graphs, and how fast `graph_f1` runs.

The CSV has the columns `caption` and `scene_graph`, as FACTUAL's (Li et al., 2023) do.
"""

import argparse
import csv
import random
import re
import time
from pathlib import Path
from statistics import fmean

from etcap_metrics.graph import f_score, graph_f1, graph_tuples
from etcap_metrics.graph.morphology import singular

KINDS = {"objects": 1, "attributes": 2, "relations": 3}
CAPTIONS_PER_PARAGRAPH = 8  # about 50 words


def human_tuples(graph: str) -> set[tuple[str, ...]]:
    """The tuples of "( mug , is , red ) , ( mug , on , table )", with nouns in the singular."""
    tuples: set[tuple[str, ...]] = set()
    for fact in re.findall(r"\(([^()]*)\)", graph.lower()):
        first, *rest = (part.strip() for part in fact.split(","))
        subject = singular(first)
        tuples.add((subject,))
        if len(rest) == 1 or rest[:1] == ["is"]:
            tuples.add((subject, rest[-1]))
        elif rest:
            target = singular(rest[-1])
            tuples |= {(target,), (subject, " ".join(rest[:-1]), target)}
    return tuples


def agreement(rows: list[dict[str, str]]) -> dict[str, float]:
    """Tuple F1 averaged over captions: of all tuples, and of each kind where either graph has one."""
    pairs = [(graph_tuples(row["caption"]), human_tuples(row["scene_graph"])) for row in rows]
    result = {"all tuples": fmean(f_score(*pair) for pair in pairs)}
    for kind, size in KINDS.items():
        chosen = [[{each for each in side if len(each) == size} for side in pair] for pair in pairs]
        result[kind] = fmean([f_score(*pair) for pair in chosen if any(pair)] or [0.0])
    return result


def scoring_seconds(captions: list[str], count: int) -> float:
    """CPU time to score paragraphs against three references each. All differ, so no cache helps."""
    rng = random.Random(0)
    rows = [
        [". ".join(rng.choices(captions, k=CAPTIONS_PER_PARAGRAPH)) for _ in range(4)] for _ in range(count)
    ]
    start = time.process_time()
    for prediction, *references in rows:
        graph_f1(prediction, references)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="captions with human scene graphs")
    parser.add_argument("--paragraphs", type=int, default=6108, help="how many to time; 0 for none")
    args = parser.parse_args()
    with args.csv.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    print(f"Tuple F1 on {len(rows)} captions of {args.csv.name}")
    for kind, value in agreement(rows).items():
        print(f"  {kind:<12}{value:.3f}")
    if args.paragraphs:
        seconds = scoring_seconds([row["caption"] for row in rows], args.paragraphs)
        print(
            f"graph_f1 of {args.paragraphs} paragraphs with three references each: {seconds:.1f} CPU seconds"
        )


if __name__ == "__main__":
    main()
