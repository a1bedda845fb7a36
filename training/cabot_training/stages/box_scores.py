"""Average precision of boxes, for the detector and the finder."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from torch import Tensor

from modeling_cabot.boxes import box_overlap


class BoxMatches(NamedTuple):
    """One picture's result."""

    found: list[tuple[int, float, bool]]  # label, score, and whether it is right
    true_labels: list[int]


def match_boxes(
    boxes: Tensor, scores: Tensor, labels: Tensor, true_boxes: Tensor, true_labels: Tensor
) -> BoxMatches:
    """In order of score, a box takes the free true box of its label that it overlaps most, by half or more."""
    overlaps = (box_overlap(boxes[:, None], true_boxes[None]) * (labels[:, None] == true_labels)).cpu()
    found = []
    for index in scores.argsort(descending=True).tolist():
        right = bool(len(true_boxes)) and bool(overlaps[index].max() >= 0.5)
        if right:
            overlaps[:, overlaps[index].argmax()] = 0
        found.append((int(labels[index]), float(scores[index]), right))
    return BoxMatches(found, true_labels.tolist())


def average_precisions(pictures: list[BoxMatches]) -> dict[int, float]:
    """For each label that occurs, the area under its interpolated precision-recall curve."""
    totals = Counter(label for picture in pictures for label in picture.true_labels)
    outcomes = defaultdict(list)
    for label, _, right in sorted(
        (box for picture in pictures for box in picture.found), key=lambda box: -box[1]
    ):
        outcomes[label].append(right)
    precisions = {}
    for label, total in totals.items():
        hits = np.array(outcomes[label], dtype=bool)
        precision = hits.cumsum() / np.arange(1, len(hits) + 1)
        precisions[label] = float(np.maximum.accumulate(precision[::-1])[::-1][hits].sum() / total)
    return precisions
