"""All that the paper's annotators and planner add to a scene, generated."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from datasets_etcap.annotation.facts import scene_facts
from datasets_etcap.annotation.paragraphs import Thing, write_paragraphs
from datasets_etcap.annotation.planner import Planner, Trajectory
from datasets_etcap.annotation.sightings import Surveyor, VisibleAreas
from datasets_etcap.annotation.viewpoints import candidate_viewpoints, good_viewpoints
from datasets_etcap.simulator.occupancy import Occupancy
from datasets_etcap.simulator.scene import Scene, SceneObject
from datasets_etcap.simulator.world import Pose, nearest_cell

STARTS_PER_VIEWPOINT = 3
_SURVEY_SIZE = 128
_FEWEST_PIXELS = 16  # of a full-size picture; less of an object or a part is not worth a mention


class Annotation(NamedTuple):
    candidates: list[Pose]
    good_viewpoints: list[Pose]
    good_areas: list[dict[str, int]]  # pixels of each category from each good viewpoint
    trajectories: list[Trajectory]  # three for each good viewpoint
    captions: list[str]
    facts: dict[str, Any]


def annotate(scene: Scene, rng: np.random.Generator) -> Annotation:
    occupancy, surveyor, facts = Occupancy(scene), Surveyor(scene), scene_facts(scene)
    candidates = candidate_viewpoints(scene, occupancy, rng)
    sightings = surveyor.survey(candidates, _SURVEY_SIZE)
    good = good_viewpoints(scene, candidates, sightings.objects)
    flights = [
        trajectory
        for pose in good
        for trajectory in Planner(occupancy, nearest_cell(pose.position, scene.bounds)).random_trajectories(
            STARTS_PER_VIEWPOINT, rng
        )
    ]
    captions = write_paragraphs(things_in_sight(scene, sightings), facts["relations"], rng)
    # Every writer has all the candidates in view, so each paragraph belongs to each goal.
    trajectories = [trajectory._replace(goal_captions=captions) for trajectory in flights]
    return Annotation(candidates, good, surveyor.category_areas(good), trajectories, captions, facts)


def things_in_sight(scene: Scene, sightings: VisibleAreas) -> list[Thing]:
    seen_parts = {part for part, areas in sightings.parts.items() if areas.max() >= _FEWEST_PIXELS}
    things = []
    for index, (item, pixels) in enumerate(zip(scene.objects, sightings.objects.max(axis=0), strict=True)):
        if index == 0 or pixels >= _FEWEST_PIXELS:
            looks = item.asset.appearance
            parts = tuple(part for part in looks.parts if (index, part.name) in seen_parts)
            things.append(Thing(index, item.category, replace(looks, parts=parts), int(pixels), _verb(item)))
    return things


def _verb(item: SceneObject) -> str:
    *sides, height = np.ptp(item.asset.bounds(), axis=0)
    if item.rotation[2, 2] < 0.7 or height < 0.2 * max(sides):
        return "lies"
    return "stands" if height > max(sides) else "sits"
