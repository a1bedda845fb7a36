"""Which things one photograph shows, from two public detectors and the namer's image-text model.

The trained detector is the best on its own classes, but gives anything else the nearest of them. The open one
knows any word and invents much, so its boxes count only where the image-text model names the crop alike.
The thresholds were set on COCO photographs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from .boxes import box_overlap, box_sizes, share_inside
from .detectors import PublicDetector
from .everyday_names import EVERYDAY

_TRAINED_SURE, _TRAINED_ALONE = 0.85, 0.98  # with and without the open detector's agreement
_AGREES = 0.02
_OVERRULES = 2.5  # times the open detector's score for the trained one's name
_OPEN_LEAST, _CONFIRMED = 0.2, 0.12  # the open detector's score, and the image-text model's chance
_UNASKED = 1.5  # raises both for an everyday thing, once the caller has given names
_SAME_BOX, _PART_OF_SAME = 0.5, 0.85
_LEAST_AREA = 0.006
_MOST_IN_A_VIEW = 30


class Sought(NamedTuple):
    name: str  # as it is said
    words: tuple[str, ...]  # what it is looked for by
    kind: str  # the everyday thing that it is, or else its own name
    is_asked_for: bool


class Spotted(NamedTuple):
    thing: Sought
    box: Tensor  # (4,), in fractions of the picture
    confidence: float


def things_to_seek(added: Mapping[str, Sequence[str]]) -> list[Sought]:
    """The everyday things and the caller's. A caller's word for an everyday thing replaces ours."""
    kinds = {word: kind for kind, words in EVERYDAY.items() for word in words}
    asked = {name: list(dict.fromkeys(map(str.lower, (name, *words)))) for name, words in added.items()}
    taken = {word for words in asked.values() for word in words}
    things = []
    for name, words in asked.items():
        kind = kinds.get(words[0], name)
        others = (word for word in EVERYDAY.get(kind, ()) if word not in taken)
        things.append(Sought(name, (*words, *others), kind, True))
    replaced = {thing.kind for thing in things}
    return things + [
        Sought(kind, own, kind, not added)
        for kind, words in EVERYDAY.items()
        if kind not in replaced and (own := tuple(word for word in words if word not in taken))
    ]


def spot(
    picture: Image.Image,
    things: Sequence[Sought],
    detectors: tuple[PublicDetector, PublicDetector | None],
    name_crops: Callable[[Tensor], Tensor],
    most_crops: int,
) -> list[Spotted]:
    """`detectors` are the open and the trained one. `name_crops` gives boxes' chances among the things."""
    boxes, scores = _propose(detectors[0], picture, things)
    known = _of_trained(detectors[1], picture, things, boxes, scores) if detectors[1] else []
    bars = torch.tensor([1 if thing.is_asked_for else _UNASKED for thing in things])
    merits, best = (scores / bars).max(1)
    rows = merits.argsort(descending=True)[: int((merits > _OPEN_LEAST).sum())]
    proposed = _without_repeats(
        [Spotted(things[int(best[row])], boxes[row], float(merits[row])) for row in rows]
    )
    proposed = [
        each
        for each in proposed
        if not any(_is_repeat(each, other) and each.thing == other.thing for other, _ in known)
    ][:most_crops]
    confirmed = []
    if proposed:
        for each, chances in zip(
            proposed, name_crops(torch.stack([each.box for each in proposed])), strict=True
        ):
            index = things.index(each.thing)
            if chances[index] / bars[index] > _CONFIRMED:
                confirmed.append(
                    (each._replace(confidence=1 - (1 - each.confidence) * (1 - float(chances[index]))), each)
                )
    upheld = [
        each
        for each, agreement in known
        if not any(
            box_overlap(each.box, rival.box) > _SAME_BOX and rival.confidence > _OVERRULES * agreement
            for _, rival in confirmed
        )
    ]
    return _without_repeats([*upheld, *(each for each, _ in confirmed)])[:_MOST_IN_A_VIEW]


def _of_trained(
    detector: PublicDetector, picture: Image.Image, things: Sequence[Sought], boxes: Tensor, scores: Tensor
) -> list[tuple[Spotted, float]]:
    """Its sure boxes, the surest first, each with the open detector's score for that name there."""
    found = []
    for box, chances in zip(*_propose(detector, picture, things), strict=True):
        chance, index = float(chances.max()), int(chances.argmax())
        agreement = float((scores[:, index] * (box_overlap(boxes, box) > _SAME_BOX)).max())
        if chance >= (_TRAINED_SURE if agreement >= _AGREES else _TRAINED_ALONE):
            found.append((Spotted(things[index], box, chance), agreement))
    return sorted(found, key=lambda each: -each[0].confidence)


def _propose(
    detector: PublicDetector, picture: Image.Image, things: Sequence[Sought]
) -> tuple[Tensor, Tensor]:
    """Boxes (K, 4) and scores (K, things): each thing's is that of its best word."""
    pairs = [
        (index, word) for index, thing in enumerate(things) for word in thing.words if detector.knows(word)
    ]
    boxes, by_word = detector.propose(picture, [word for _, word in pairs])
    owners = torch.tensor([index for index, _ in pairs]).expand(len(boxes), -1)
    return boxes, by_word.new_zeros(len(boxes), len(things)).scatter_reduce(1, owners, by_word, "amax")


def _without_repeats(found: Sequence[Spotted]) -> list[Spotted]:
    kept: list[Spotted] = []
    for each in found:
        if box_sizes(each.box).prod() >= _LEAST_AREA and not any(_is_repeat(each, other) for other in kept):
            kept.append(each)
    return kept


def _is_repeat(first: Spotted, second: Spotted) -> bool:
    if first.thing != second.thing:
        return bool(box_overlap(first.box, second.box) > _PART_OF_SAME - 0.1)
    nested = max(share_inside(first.box, second.box), share_inside(second.box, first.box))
    return bool(box_overlap(first.box, second.box) > _SAME_BOX or nested > _PART_OF_SAME)
