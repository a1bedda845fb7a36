"""A room's paragraph, put together by rule: each piece of furniture, and then what is on, in and around it."""

import math
from collections.abc import Sequence

from .configuration_rooms import CabotRoomsConfig
from .phrasing import indefinite
from .room_memory import RememberedObject

NOTHING = "There is nothing in view."
_BESIDE = 0.6  # metres beyond a piece's own reach
_PLACES = {
    "on base": "on the {}",
    "in base": "in the {}",
    "under base": "under the {}",
    "on floor": "on the floor near the {}",
}
_HOLLOW = ("bathtub", "bookshelf", "cabinet")


def write_paragraph(objects: Sequence[RememberedObject], config: CabotRoomsConfig) -> str:
    """It introduces each object once. One that looks like an earlier one is "another"."""
    said: set[str] = set()

    def noun(item: RememberedObject) -> str:
        return (config.nouns or {}).get(item.category, [item.category])[0]

    def there_is(items: Sequence[RememberedObject]) -> str:
        phrases = []
        for item in items:
            phrase = f"{item.colour} {noun(item)}"
            phrases.append(f"another {phrase}" if phrase in said else indefinite(phrase))
            said.add(phrase)
        return "there is " + " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))

    pieces = [item for item in objects if item.is_furniture]
    small = [(item, _piece_of(item, pieces)) for item in objects if not item.is_furniture]
    sentences = []
    for piece in pieces:
        sentences.append(there_is([piece]))
        for rests, place in _PLACES.items():
            if items := [item for item, own in small if own is piece and _rests(item, piece) == rests]:
                sentences.append(f"{place.format(noun(piece))} {there_is(items)}")
    for on_floor, place in ((True, "on the floor"), (False, "elsewhere")):
        if items := [item for item, own in small if own is None and (item.rests == "on floor") == on_floor]:
            sentences.append(f"{place} {there_is(items)}" if on_floor or sentences else there_is(items))
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences) or NOTHING


def _piece_of(item: RememberedObject, pieces: Sequence[RememberedObject]) -> RememberedObject | None:
    def gap(piece: RememberedObject) -> float:
        return math.dist(item.place[:2], piece.place[:2]) - piece.radius

    nearest = min(pieces, key=gap, default=None)
    return nearest if nearest is not None and gap(nearest) < _BESIDE else None


def _rests(item: RememberedObject, piece: RememberedObject) -> str:
    return "on base" if item.rests == "in base" and piece.category not in _HOLLOW else item.rests
