"""One list of things from many photographs, by how their crops look. There are no poses."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .photo_finding import Sought, Spotted

# The cosine of two crops' features, above which they show one thing. Angle and distance change it much.
_ALIKE_WITH_ONE_NAME, _ALIKE_WITH_TWO_NAMES = 0.2, 0.75
_MANY_VIEWS = 6
_SURE_FROM_ONE_OF_MANY = 0.75


class CropSeen(NamedTuple):
    view: int
    spotted: Spotted
    colour: str | None
    features: Tensor  # a unit vector


Track = list[CropSeen]  # one thing's, in at most one box of each view


def merge_views(views: Sequence[Sequence[CropSeen]]) -> list[Track]:
    """Two boxes of one view are always two things. Otherwise it prefers few things to naming one twice."""
    tracks: list[Track] = []
    for seen in views:
        pairs = sorted(
            (-_likeness(each, track), index, number)
            for index, each in enumerate(seen)
            for number, track in enumerate(tracks)
        )
        joined: dict[int, int] = {}
        for unlikeness, index, number in pairs:
            if unlikeness < 0 and index not in joined and number not in joined.values():
                joined[index] = number
        for index, each in enumerate(seen):
            if index in joined:
                tracks[joined[index]].append(each)
            else:
                tracks.append([each])
    # Every further view is another chance of a false box, and a true one would seldom be alone.
    least = _SURE_FROM_ONE_OF_MANY * (len(views) >= _MANY_VIEWS)
    return [track for track in tracks if len(track) > 1 or track[0].spotted.confidence >= least]


def likeliest_thing(track: Track) -> Sought:
    votes: dict[Sought, float] = {}
    for each in track:
        votes[each.spotted.thing] = votes.get(each.spotted.thing, 0) + each.spotted.confidence
    return max(votes, key=votes.__getitem__)


def agreed_colour(track: Track) -> str | None:
    ((colour, votes),) = Counter(each.colour for each in track).most_common(1)
    return colour if 2 * votes > len(track) else None


def _likeness(seen: CropSeen, track: Track) -> float:
    """Above 0 if they may be one thing."""
    cosine = float((torch.stack([each.features for each in track]) @ seen.features).max())
    has_name = any(each.spotted.thing == seen.spotted.thing for each in track)
    return cosine - (_ALIKE_WITH_ONE_NAME if has_name else _ALIKE_WITH_TWO_NAMES)
