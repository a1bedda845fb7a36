"""Rebuild the grounded scores' list of nouns for physical objects from WordNet 3.0's database files."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

OUTPUT = Path(__file__).parent / "etcap_metrics" / "grounding" / "object_nouns.txt"
HEADER = """\
Nouns for physical objects, derived from WordNet 3.0 (Princeton University) by metrics/build_object_nouns.py.
A line holds synonyms. A star marks a noun that also names a part of something. WordNet's licence follows.
"""

# Each is a lemma and the number of its sense. The nearest of these above a sense settles what it is.
OBJECTS = """instrumentality.3 commodity.1 plaything.1 decoration.1 article.2 sculpture.1 graphic_art.1 book.1 book.2
    magazine.2 newspaper.3 padding.1 block.1 cloth_covering.1 clothing.1 footwear.2 floor_cover.1 mask.1
    plumbing_fixture.1 lighting_fixture.1 piece_of_cloth.1 flag.1 signboard.1 rope.1 coin.1 ladder.1 tent.1
    animal.1 plant.2 fungus.1 imaginary_being.1 fruit.1 flower.2 food.2 dish.2 dainty.1 egg.2 rock.1
    shelter.2 board.3 cage.1 trophy.2 telephone.1 hoop.2 rack.1 log.1 baseball.2 seashell.1 bone.1 magnet.1"""
# Names that WordNet's corpus mostly uses otherwise, that it spells with capitals, or that it lacks. People are
# listed here, because WordNet has thousands of words for them that a description uses otherwise: "a minor".
ADDED = """television tv remote racket frisbee figurine gift present wrench tower sign ring cone cube sphere cylinder
    pyramid egg magazine newspaper card steak bacon ham sausage hot_dog traffic_cone traffic_light toilet_paper
    paper_towel wine_glass picture_frame cutting_board t_shirt smartphone smartwatch webcam drone router gamepad
    console suv hydrant fire_hydrant stuffed_animal plushie lego tissue sponge soap pipe chain nail screw file
    notepad notebook folder envelope binder diary scale iron mixer puzzle chessboard dice skull snowman fireplace
    globe map calendar lock chest case stapler eraser tongs pin vacuum charger battery mousepad nightstand
    placemat tablecloth coaster ashtray cigarette cigar alien zombie robot spaceship dinosaur fountain board
    marker basketball shield arrow ipad xbox playstation pill shampoo toothpaste gnome ghost boombox paperweight
    person man woman boy girl child kid baby toddler guy lady gentleman teenager human player soldier policeman
    fireman worker chef doctor astronaut clown pirate knight king queen skier surfer rider skateboarder pitcher
    speaker printer ruler hanger opener poster rake puzzle_cube"""
OTHERS = """structure.1 way.6 system.1 medium.1 means.2 connection.3 conduit.1 fabric.1 building_material.1 design.4
    drygoods.1 body_part.1 substance.1 location.1 person.1"""
MIN_SHARE = 0.2  # of a word's uses; low, because a description of a scene favours the physical sense
MAX_WORDS = 3


class Synset(NamedTuple):
    lemmas: list[str]
    parents: list[str]
    wholes: list[str]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.synsets = dict(map(_synset, self._rows("data.noun")))
        self.senses = {row[0]: row[-int(row[2]) :] for row in self._rows("index.noun")}
        self.uses: Counter[tuple[str, int]] = Counter()  # in WordNet's tagged corpus, by noun and sense
        self.uses_as_modifier: Counter[str] = Counter()
        for key, sense, count in self._rows("cntlist.rev"):
            lemma, _, kind = key.partition("%")
            if kind[0] == "1":
                self.uses[lemma, int(sense)] += int(count)
            elif kind[0] != "2":
                self.uses_as_modifier[lemma] += int(count)

    def _rows(self, name: str) -> Iterator[list[str]]:
        lines = (self.folder / name).read_text(encoding="utf-8").splitlines()
        return (line.partition("|")[0].split() for line in lines if not line.startswith(" "))

    def licence(self) -> list[str]:
        lines = (self.folder / "data.noun").read_text(encoding="utf-8").splitlines()
        return [re.sub(r"^ +\d+ ", "", line).strip() for line in lines if line.startswith(" ")]

    def offsets(self, senses: str) -> set[str]:
        pairs = (sense.split(".") for sense in senses.split())
        return {self.senses[lemma][int(number) - 1] for lemma, number in pairs}


def _synset(row: list[str]) -> tuple[str, Synset]:
    end = 4 + 2 * int(row[3], 16)
    pointers = list(zip(row[end + 1 :: 4], row[end + 2 :: 4], strict=True))
    parents = [offset for kind, offset in pointers if kind == "@"]
    return row[0], Synset(row[4:end:2], parents, [offset for kind, offset in pointers if kind == "#p"])


def object_nouns(wordnet: WordNet) -> list[str]:
    """A line for each sense that is the commonest physical one of some nouns."""
    objects, others = wordnet.offsets(OBJECTS), wordnet.offsets(OTHERS)

    @cache
    def is_object(offset: str) -> bool:
        parents = [] if offset in others else wordnet.synsets[offset].parents
        return offset in objects or any(map(is_object, parents))

    @cache
    def is_a(offset: str, sense: str) -> bool:
        parents = wordnet.synsets[offset].parents
        return offset in wordnet.offsets(sense) or any(is_a(parent, sense) for parent in parents)

    chosen: dict[str, str] = {}
    parts = set()
    for lemma, offsets in wordnet.senses.items():
        if not re.fullmatch(rf"[a-z]{{2,}}([_-][a-z]+){{0,{MAX_WORDS - 1}}}", lemma):
            continue
        weights = {each: wordnet.uses[lemma, rank] + 2 / rank for rank, each in enumerate(offsets, 1)}
        # A name with capitals is a person's, a brand's or a genus's.
        physical = [each for each in offsets if is_object(each) and lemma in wordnet.synsets[each].lemmas]
        total = sum(weights.values()) + wordnet.uses_as_modifier[lemma]
        if sum(weights[each] for each in physical) >= MIN_SHARE * total:
            noun = re.sub("[_-]", " ", lemma)
            chosen[noun] = physical[0]
            wholes = (whole for each in offsets for whole in wordnet.synsets[each].wholes)
            if is_a(chosen[noun], "artifact.1") and any(is_a(whole, "artifact.1") for whole in wholes):
                parts.add(noun)
    synonyms = defaultdict(list)
    for noun, offset in sorted(chosen.items()):
        if noun.endswith("s") and noun[:-1] in wordnet.senses and noun[:-1] not in chosen:
            continue  # "colors" are seldom a flag
        if " " not in noun or not is_a(offset, "organism.1"):  # the last word serves for "sea otter"
            synonyms[offset].append(noun + "*" * (noun in parts))
    added = {noun.replace("_", " ") for noun in ADDED.split()} - chosen.keys()
    return sorted([*added, *(",".join(nouns) for nouns in synonyms.values())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds data.noun; Debian's wordnet-base has /usr/share/wordnet"
    )
    parser.add_argument("--out", type=Path, default=OUTPUT)
    args = parser.parse_args()
    wordnet = WordNet(args.folder)
    comments = [f"# {line}".strip() for line in [*HEADER.splitlines(), "", *wordnet.licence()]]
    args.out.write_text("\n".join([*comments, *object_nouns(wordnet), ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
