"""What lies on or in what, where the boxes of photographs support it. A picture has no depth, so it says little."""

from collections.abc import Sequence

from torch import Tensor

from .boxes import box_sizes, share_inside
from .everyday_names import CONTENTS, FOOD, PORTABLE, SEATS, SURFACES, TABLEWARE, VESSELS
from .photo_merging import Track, likeliest_thing


def supports(tracks: Sequence[Track]) -> list[tuple[str, int] | None]:
    """For each thing, "on" or "in" with the smallest thing that holds it in most of the views that show both."""
    kinds = [likeliest_thing(track).kind for track in tracks]
    boxes = [{each.view: each.spotted.box for each in track} for track in tracks]
    found: list[tuple[str, int] | None] = []
    for kind, own in zip(kinds, boxes, strict=True):
        holders = []
        for index, (other, theirs) in enumerate(zip(kinds, boxes, strict=True)):
            shared = own.keys() & theirs.keys()
            agreeing = [view for view in shared if _lies_within(own[view], theirs[view], other)]
            if _can_hold(other, kind) and 2 * len(agreeing) > len(shared):
                area = max(float(box_sizes(theirs[view]).prod()) for view in agreeing)
                holders.append((other in SEATS, area, index))  # a seat's box often lies behind a table's top
        holder = min(holders)[-1] if holders else None
        found.append(None if holder is None else ("in" if kinds[holder] in VESSELS else "on", holder))
    return found


def _can_hold(holder: str, kind: str) -> bool:
    if holder in CONTENTS:
        return kind in CONTENTS[holder]
    if holder in VESSELS or holder in TABLEWARE:
        return kind in FOOD or (holder in TABLEWARE and kind in ("fork", "knife", "spoon"))
    return holder in SURFACES and kind in PORTABLE


def _lies_within(box: Tensor, holder: Tensor, kind: str) -> bool:
    if box_sizes(box).prod() > 0.8 * box_sizes(holder).prod():
        return False
    if kind in SEATS or kind in VESSELS or kind in TABLEWARE:
        return bool(share_inside(box, holder) > 0.9 and box[3] < holder[3] + 0.01)
    # Its foot is on the top, which is the upper part of a table's box unless the picture cuts the legs off.
    across, foot = (box[0] + box[2]) / 2, box[3]
    lowest = holder[3] if holder[3] > 0.97 else holder[1] + 0.6 * (holder[3] - holder[1])
    return bool(holder[0] < across < holder[2] and holder[1] < foot <= lowest + 0.01)
