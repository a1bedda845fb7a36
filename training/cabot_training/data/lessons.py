"""A user's paragraph as a lesson in wording, for the writer that refers.

The writer is told where things lie and nothing else, so whatever more a sentence claims, it could only make up.
Such sentences are left out. In the rest, each object's phrase becomes a reference.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cabot_training.data.labels import Facts
from datasets_etcap.assets.asset import MATERIALS
from etcap_metrics.graph import lexicon
from etcap_metrics.graph.morphology import singular
from etcap_metrics.grounding import Grounding, ground
from modeling_cabot.phrasing import find_references, text_pieces
from modeling_cabot.referents import FLOOR, PREDICATES, Referent

FEATURE = "blue bits"  # stands for any part and its colour

_SENTENCE = re.compile(r"[^.!?;\n]+")
_MARK = re.compile(r"<(\d+)>")
_NOT_DESCRIBING = "|".join(sorted(lexicon.FUNCTION_WORDS - {"of"}))
# What stands before a noun in its phrase: "a small, dark red", "the", "a pair of".
_BEFORE_NOUN = re.compile(
    rf"\b(?:an?|another|one|the|this) (?:(?:pair|set) of )?(?:(?!(?:{_NOT_DESCRIBING}|of)\b)[\w-]+(?:,| and)? ){{0,4}}$"
)
_PART = re.compile(
    rf"(?:(?<=with )|(?<=has ))(?:(?:an?|{'|'.join(lexicon.NUMBERS)}) )?(?:{'|'.join(sorted(lexicon.COLOURS))}) "
    rf"[a-z]+(?: [a-z]+)??(?=$|,| (?:{_NOT_DESCRIBING}|sits|stands|lies|rests)\b)"
)
_UNKNOWABLE = lexicon.COLOURS.union(
    lexicon.NUMBERS,
    lexicon.PARTS - {"top", "surface", "stand"},
    MATERIALS,
    lexicon.words("wooden cardboard colour color coloured colored made shape shaped its their they them"),
    lexicon.words("left right behind front back rear between opposite"),
)


class Lesson(NamedTuple):
    referents: list[Referent]
    text: str  # as an exercise's: in lower case after a space, with mere letters for names


class Reading(NamedTuple):
    lesson: Lesson | None  # None unless a sentence on the furniture is left
    kept: int
    sentences: int


def wording_of(referents: Sequence[Referent], text: str) -> list[str]:
    """The words that are left of a paragraph without its references. A mark of punctuation is no word."""
    for reference in reversed(find_references(text, referents)):
        text = text[: reference.start] + text[reference.end :]
    return [word for word in text_pieces(text) if len(word) > 1]


def read_paragraph(paragraph: str, facts: Facts | None, words: dict[str, Any], most: int) -> Reading:
    """Without `facts`, things lie as the paragraph says. `words` is the dataset's vocabulary."""
    text = re.sub(r"[<>]|[^\S\n]+", " ", paragraph.lower()).replace(":", ",")
    placeholder = {"objects": [{"category": next(iter(words["categories"]))}], "relations": []}
    grounding = ground(text, facts or placeholder, words)
    sentences = [each.strip(" ,") for each in _SENTENCE.findall(_marked(text, grounding)) if each.strip(" ,")]
    kept: list[str] = []
    follows = False
    for sentence in sentences:
        sentence = _PART.sub("<feature>", sentence)
        others = re.sub(r"<(?:\d+|feature)>", "", sentence).replace(",", " ").split()
        is_knowable = all(word.isalpha() and singular(word) not in _UNKNOWABLE for word in others)
        # "It" would point at another thing once the sentence before it is gone.
        follows = is_knowable and (follows or "it" not in others or _names_before_it(sentence))
        kept += [sentence] * follows
    said = list(dict.fromkeys(int(number) for sentence in kept for number in _MARK.findall(sentence)))
    is_small = {name: entry["small"] for name, entry in words["categories"].items()}
    bases = [each for each in said if not is_small.get(grounding.mentions[each].category, True)]
    if not bases or len(said) > most:
        return Reading(None, 0, len(sentences))
    order = list(dict.fromkeys([bases[0], *said]))
    return Reading(_lesson(kept, order, _relations(grounding, facts)), len(kept), len(sentences))


def _names_before_it(sentence: str) -> bool:
    return bool(re.search(r"<\d+>.*<\d+>.* it\b", sentence))


def _marked(text: str, grounding: Grounding) -> str:
    """Each phrase that names one object becomes `<its number>`. Any other noun of an object becomes `<>`."""
    spans: dict[tuple[int, int], list[int]] = {}
    for number, mention in enumerate(grounding.mentions):
        for span in ((mention.start, mention.end), *mention.later_spans):
            spans.setdefault(span, []).append(number)
    done = len(text)
    for (start, end), numbers in sorted(spans.items(), reverse=True):
        if end <= done and text[start:end] != "it":
            before = _BEFORE_NOUN.search(text, max(start - 80, 0), start) if len(numbers) == 1 else None
            done = before.start() if before else start
            text = f"{text[:done]}<{numbers[0] if before else ''}>{text[end:]}"
    return text


def _relations(grounding: Grounding, facts: Facts | None) -> set[tuple[int, str, int]]:
    """Between mentions: all that is true of those in the facts, and what is stated of the others."""
    numbers = {FLOOR: FLOOR} | {each.matched: number for number, each in enumerate(grounding.mentions)}
    relations = {
        (numbers[subject], predicate, numbers[target])
        for subject, predicate, target in (facts["relations"] if facts else ())
        if subject in numbers and target in numbers
    }
    for subject, predicate, target, holds in grounding.statements:
        if facts is None or holds is None:
            relations.add((subject, "on" if predicate in ("held", "above") else predicate, target))
            if predicate in ("next_to", "near", "far_from"):
                relations.add((target, predicate, subject))
    return relations


def _lesson(sentences: list[str], order: list[int], relations: set[tuple[int, str, int]]) -> Lesson:
    places = {number: place for place, number in enumerate(order)} | {FLOOR: FLOOR}
    names = {number: f"thing{chr(ord('a') + place)}x" for place, number in enumerate(order)}
    introduced: list[int] = []
    featured: set[int] = set()

    def phrase(mark: re.Match[str]) -> str:
        if mark[1] == "feature":
            featured.update(introduced[-1:])
            return FEATURE
        if (number := int(mark[1])) in introduced:
            return f"the {names[number]}"
        introduced.append(number)
        return f"a red {names[number]}"

    text = re.sub(r"<(\d+|feature)>", phrase, "".join(f" {sentence}." for sentence in sentences))
    referents = [
        Referent(
            (names[number],),
            "red",
            frozenset(
                (predicate, places[target])
                for subject, predicate, target in relations
                if subject == number and target in places and predicate in PREDICATES
            ),
            feature=FEATURE if number in featured else None,
        )
        for number in order
    ]
    return Lesson(referents, text)
