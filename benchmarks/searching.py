"""How often a search by words puts a right object first, and how often it answers when nothing fits.

    python benchmarks/searching.py PLACE... [--queries wishes]

A place is a home, or a folder that `cabot caption --out` wrote. An answer is right if its listed name is of the
family that was meant, so this measures the search and not the naming. The queries are WordNet's definitions of what
rooms usually hold (Debian's wordnet-base). Settings are chosen on `wishes` alone, which are model-written.
Each home's objects are kept in runs/searching: delete that to explore them again.
"""

import argparse
import csv
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np

from datasets_etcap.homes import read_home
from explore_and_tell import load_cabot
from explore_and_tell.account_folder import read_folder
from modeling_cabot.everyday_names import IN_ROOMS, USUAL, family_of
from modeling_cabot.searching import search
from spaces_demo.crew import Crew
from spaces_demo.home_tour import tour_home
from spaces_demo.voice import Voice

OUT = Path("runs/searching")
WISHES = Path(__file__).with_name("search_wishes.tsv")
WORDNET = Path("/usr/share/wordnet")
ARTIFACTS = "06"  # the number of WordNet's file of things that people make


def wishes() -> dict[str, set[str]]:
    """Each query, with the families that answer it."""
    _, *rows = csv.reader(WISHES.read_text("utf-8").splitlines(), delimiter="\t")
    return {words: {family_of(name) for name in names.split(", ")} for words, names in rows}


def definitions() -> dict[str, set[str]]:
    """The first clause of each name's first sense as an artifact, unless it gives the name away."""
    senses = {row[0]: row[-int(row[2]) :] for row in map(str.split, wordnet_lines("index.noun"))}
    glosses = {
        line[:8]: line.partition("| ")[2] for line in wordnet_lines("data.noun") if line[9:11] == ARTIFACTS
    }
    queries = {}
    for kind in sorted(USUAL & set(IN_ROOMS)):
        offsets = [offset for word in IN_ROOMS[kind] for offset in senses.get(word.replace(" ", "_"), ())]
        if gloss := next((glosses[offset] for offset in offsets if offset in glosses), None):
            words = re.sub(r"\(.*?\)", "", gloss).partition(";")[0]
            if not any(name in words for name in IN_ROOMS[kind]):
                queries[" ".join(words.split())] = {family_of(kind)}
    return queries


def wordnet_lines(name: str) -> list[str]:
    return [line for line in (WORDNET / name).read_text("utf-8").splitlines() if not line.startswith(" ")]


def objects_of(place: Path, crew: Crew) -> tuple[list[str], np.ndarray]:
    """Their names and features."""
    if place.is_dir():
        account = read_folder(place)
        return [item["category"] for item in account.objects], account.features
    kept = OUT / f"{place.name}.npz"
    if not kept.exists():
        _, toured = tour_home(read_home(place).scene, Voice(crew), lambda steps, _: steps)
        OUT.mkdir(parents=True, exist_ok=True)
        np.savez(kept, names=[item.category for item in toured.objects], features=toured.features)
    with np.load(kept) as arrays:
        return arrays["names"].tolist(), arrays["features"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("places", nargs="+", type=Path, metavar="PLACE")
    parser.add_argument("--queries", choices=("definitions", "wishes"), default="definitions")
    args = parser.parse_args()
    queries = wishes() if args.queries == "wishes" else definitions()
    crew = Crew(*load_cabot("open"))
    namer = crew.captioner.model.scene_encoder.namer

    outcomes: dict[str, Counter[str]] = {"listed": Counter(), "absent": Counter()}
    for place in args.places:
        names, features = objects_of(place, crew)
        families = [family_of(name) for name in names]
        for words, meant in queries.items():
            found = search(namer, words, names, features)
            outcome = "nothing"
            if found:
                outcome = "right" if families[found[0][0]] in meant else "wrong"
            outcomes["absent" if meant.isdisjoint(families) else "listed"][outcome] += 1
    print(json.dumps({"queries": len(queries), **outcomes}))


if __name__ == "__main__":
    main()
