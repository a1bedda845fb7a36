"""The habits of the three generated writers: their wording, their order, and what they leave out."""

from typing import Literal, NamedTuple


class Writer(NamedTuple):
    """Wherever there is a tuple to choose from, repeating an entry makes it likelier."""

    order: Literal["by_support", "by_size", "by_neighbour"]
    openings: tuple[str, ...]  # of {thing}, the base
    placings: tuple[str, ...]  # of {thing}, {place} and {verb} or {be}
    neighbourings: tuple[str, ...]  # the same, with {relation} to an object already introduced
    prepositions: dict[str, tuple[str, ...]]  # for each predicate
    floor: str
    synonym: float  # the chances, from here on: of a less usual noun
    material: float  # of naming a small object's material
    part: float  # of describing a small object's part
    pairing: float  # of putting two objects in one sentence
    omission: float  # of overlooking the least visible object


_PREPOSITIONS: dict[str, tuple[str, ...]] = {
    "on": ("on",),
    "on_small": ("on top of", "on"),
    "in": ("in", "inside"),
    "under": ("under",),
    "next_to": ("next to",),
    "near": ("near",),
    "far_from": ("far from",),
    "centre_of": ("in the middle of",),
    "edge_of": ("at the edge of",),
}

WRITERS = (
    Writer(
        order="by_support",
        openings=("there is {thing} on the {floor}",),
        placings=("there {be} {thing} {place}", "there {be} {thing} {place}", "{thing} {be} {place}"),
        neighbourings=("{thing} {be} {place}, {relation}", "{relation} there {be} {thing}"),
        prepositions=_PREPOSITIONS,
        floor="floor",
        synonym=0.05,
        material=0.15,
        part=0.4,
        pairing=0.15,
        omission=0.15,
    ),
    Writer(
        order="by_size",
        openings=("{thing} stands on the {floor}", "{thing} stands in the middle of the scene"),
        placings=("{thing} {verb} {place}", "{thing} {verb} {place}", "{place} {verb} {thing}"),
        neighbourings=("{thing} {verb} {place}, {relation}", "{thing} {verb} {relation}"),
        prepositions=_PREPOSITIONS
        | {"next_to": ("next to", "beside"), "near": ("close to",), "centre_of": ("in the centre of",)},
        floor="floor",
        synonym=0.25,
        material=0.4,
        part=0.45,
        pairing=0.1,
        omission=0.1,
    ),
    Writer(
        order="by_neighbour",
        openings=("the scene shows {thing}", "there is {thing} on the {floor}", "{thing} is on the {floor}"),
        placings=("{place} {be} {thing}", "{place} there {be} {thing}", "{thing} {be} placed {place}"),
        neighbourings=("{relation} {be} {thing}", "there {be} {thing} {place}, {relation}"),
        prepositions=_PREPOSITIONS
        | {
            "next_to": ("beside", "next to"),
            "near": ("near", "close to"),
            "under": ("beneath", "under"),
            "edge_of": ("near the edge of", "at the edge of"),
        },
        floor="ground",
        synonym=0.5,
        material=0.2,
        part=0.35,
        pairing=0.25,
        omission=0.35,
    ),
)
