"""A room's facts, its teacher's flight, and generated paragraphs that go from one piece of furniture to the next."""

from typing import Any

import numpy as np

from datasets_etcap.annotation.annotator import Annotation, things_in_sight
from datasets_etcap.annotation.facts import furniture_groups, scene_facts
from datasets_etcap.annotation.paragraphs import Thing, write_part
from datasets_etcap.annotation.sightings import Surveyor
from datasets_etcap.annotation.tours import TourPlanner
from datasets_etcap.annotation.writers import WRITERS, Writer
from datasets_etcap.simulator.scene import Scene
from datasets_etcap.simulator.starts import random_start
from datasets_etcap.worlds.catalogue import ROOMS
from datasets_etcap.worlds.sight import Sight

_SURVEY_SIZE = 128
_DETAIL = 0.3  # against 1 for a tabletop of five objects
_OPENINGS = {  # of a piece in the same room as the last, and of one in another
    "by_support": (
        ("there is {thing} on the {floor}", "there is {thing}"),
        ("in another room there is {thing}",),
    ),
    "by_size": (
        ("{thing} stands on the {floor}", "{thing} stands in the room"),
        ("in the next room stands {thing}",),
    ),
    "by_neighbour": (("{thing} is on the {floor}", "there is {thing}"), ("{thing} is in another room",)),
}


def annotate_room(scene: Scene, rng: np.random.Generator) -> Annotation:
    """It has no good viewpoint, since no one place shows it."""
    sight, facts = Sight(scene), scene_facts(scene)
    flight = TourPlanner().tour(sight, random_start(rng, sight.occupancy), ROOMS.max_views)
    things = things_in_sight(scene, Surveyor(scene).survey(flight.poses, _SURVEY_SIZE))
    captions = [_paragraph(writer, scene, things, facts, rng) for writer in WRITERS]
    return Annotation([], [], [], [flight._replace(goal_captions=captions)], captions, facts)


def _paragraph(
    writer: Writer, scene: Scene, things: list[Thing], facts: dict[str, Any], rng: np.random.Generator
) -> str:
    assert scene.interior is not None
    by_number, relations = {thing.number: thing for thing in things}, set(map(tuple, facts["relations"]))
    groups = [
        [by_number[n] for n in group if n in by_number]
        for group in furniture_groups(scene)
        if group[0] in by_number
    ]
    ranks = rng.permutation(len(scene.interior.spaces))
    spaces = [ranks[scene.interior.space_at(scene.objects[group[0].number].position)] for group in groups]
    order = np.lexsort((rng.random(len(groups)), spaces))
    parts, earlier = [], list[Thing]()
    for place, index in enumerate(order):
        moves_on = place > 0 and spaces[index] != spaces[order[place - 1]]
        own = writer._replace(openings=_OPENINGS[writer.order][int(moves_on)])
        text, named = write_part(own, groups[index], relations, rng, _DETAIL, earlier)
        parts.append(text)
        earlier += named
    return " ".join(parts)
