"""The paragraph about photographs. It is put together by rules, so that it says only what was found."""

from collections.abc import Sequence
from typing import NamedTuple

from .phrasing import countable, indefinite

NOTHING_RECOGNISED = "There is nothing in view that can be named."
_NUMBERS = ("two", "three", "four", "five", "six")
_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "shelf": "shelves", "goose": "geese"}
_PLURALS |= {
    "wolf": "wolves",
    "scarf": "scarves",
    "tomato": "tomatoes",
    "potato": "potatoes",
    "cactus": "cacti",
}
_PLURALS |= {word: word for word in ("sheep", "deer", "fish")}
_SIDES = {"left": "on the left", "middle": "in the middle", "right": "on the right"}


class Told(NamedTuple):
    name: str
    colour: str | None
    support: tuple[str, int] | None = None  # "on" or "in", and the holder's place in the list
    side: str | None = None  # of a single picture: "left", "middle" or "right"
    is_counted: bool = True


def write_account(things: Sequence[Told]) -> str:
    """Each thing is introduced once, after whatever holds it. `things` go from large to small."""
    if not things:
        return NOTHING_RECOGNISED
    sentences: list[str] = []
    free = [index for index, each in enumerate(things) if each.support is None]
    for side in dict.fromkeys(things[index].side for index in free):
        group = [index for index in free if things[index].side == side]
        verb, listing = _listed([things[index] for index in group])
        opening = f"{_SIDES[side]} there {verb}" if side else f"there {verb}{' also' * bool(sentences)}"
        sentences += [f"{opening} {listing}", *_held_by(group, things)]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)


def plural(name: str) -> str:
    head, of, rest = countable(name).partition(" of ")
    start, space, last = head.rpartition(" ")
    if last in _PLURALS:
        last = _PLURALS[last]
    elif last.endswith("y") and last[-2:-1] not in "aeiou":
        last = f"{last[:-1]}ies"
    else:
        last += "es" if last.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return f"{start}{space}{last}{of}{rest}"


def _held_by(holders: Sequence[int], things: Sequence[Told]) -> list[str]:
    sentences = []
    met: list[str] = []
    for holder in holders:
        held = [index for index, each in enumerate(things) if each.support and each.support[1] == holder]
        if held and (support := things[held[0]].support):
            name = things[holder].name
            is_alone = sum(things[other].name == name for other in holders) == 1
            which = "the" if is_alone else "another" if name in met else "one"
            verb, listing = _listed([things[index] for index in held])
            sentences += [f"{support[0]} {which} {name} {verb} {listing}", *_held_by(held, things)]
            met.append(name)
    return sentences


def _listed(things: Sequence[Told]) -> tuple[str, str]:
    """The verb that agrees with its start, and a list in which things of one name are counted."""
    groups = [
        [each for each in things if each.name == name] for name in dict.fromkeys(t.name for t in things)
    ]
    *first, last = map(_phrase, groups)
    is_plural = len(groups[0]) > 1 or (not groups[0][0].is_counted and groups[0][0].name.endswith("s"))
    return "are" if is_plural else "is", f"{', '.join(first)} and {last}" if first else last


def _phrase(alike: Sequence[Told]) -> str:
    name, colour = alike[0].name, alike[0].colour
    adjective = f"{colour} " if colour and all(each.colour == colour for each in alike) else ""
    if not alike[0].is_counted:
        return f"some {adjective}{name}"
    if len(alike) == 1:
        return indefinite(adjective + countable(name))
    number = _NUMBERS[len(alike) - 2] if len(alike) - 2 < len(_NUMBERS) else "many"
    return f"{number} {adjective}{plural(name)}"
