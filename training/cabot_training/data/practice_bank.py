"""Rendered views of practice scenes. Their rows are those of a view bank: a flight, and then a close-up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cabot_training.data.degradations import degraded, picture_of_nothing, with_other_floor
from cabot_training.data.flights import UnsteadyTeacher, random_tasks
from cabot_training.data.labels import Facts
from cabot_training.data.own_scenes import OwnScenes
from cabot_training.data.practice_scenes import PracticeScenes
from cabot_training.data.shards import Arrays, make_shards
from cabot_training.data.view_bank import FLOWN_VIEWS, VIEWS_PER_SCENE, as_shard, flown_poses, object_boxes
from cabot_training.recipe import Recipe
from datasets_etcap.annotation import scene_facts
from datasets_etcap.digests import short_digest
from datasets_etcap.simulator import Pose, Scene, look_at, open_renderer
from explore_and_tell.runner import run_episodes

_SCENES_PER_SHARD = 50
_WITHOUT_BASE = 0.07
_OTHER_FLOOR = 0.25
_DEGRADED = 0.3
_NOTHING = 0.25  # of the close-ups
_PURPOSES = ("training", "judging", "validation")


def open_practice_bank(recipe: Recipe, purpose: str, count: int) -> list[Path]:
    """The shards of `count` scenes. No two purposes share a scene."""
    practice, varied = recipe.practice, purpose != "validation"
    sources = practice.meshes if varied else practice.validation_meshes
    if not count or not (varied or sources):
        return []
    kind = OwnScenes if recipe.start and varied else PracticeScenes
    scenes = kind(sources, practice.leave_out, varied)
    seed = [recipe.seed, _PURPOSES.index(purpose)]
    folder = (
        Path(recipe.cache) / f"practice-{short_digest(scenes.contents(), sorted(scenes.leave_out), seed)}"
    )
    # Whole shards are made, so that asking for more scenes later keeps those that there are.
    numbers = range(
        -(-count // _SCENES_PER_SHARD) * _SCENES_PER_SHARD if count > _SCENES_PER_SHARD else count
    )
    if len(numbers) < _SCENES_PER_SHARD:
        folder = folder.with_name(f"{folder.name}-{count}")
    return make_shards(
        folder,
        numbers,
        _SCENES_PER_SHARD,
        partial(_render, scenes, seed),
        f"{purpose} scenes",
        recipe.workers,
    )


def _render(scenes: PracticeScenes, seed: list[int], numbers: Sequence[int]) -> Arrays:
    return as_shard([_row(scenes, np.random.default_rng([*seed, number])) for number in numbers])


def _row(scenes: PracticeScenes, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Facts]:
    scene = scenes.scene(rng, int(rng.choice([4, 5, 6, 6] if scenes.varied else [3, 4, 4, 5])))
    has_base = not scenes.varied or rng.random() >= _WITHOUT_BASE
    (flight,) = run_episodes(random_tasks(scene, rng, 1), UnsteadyTeacher(rng), size=32)
    poses = flown_poses(flight.poses)
    facts = scene_facts(scene)
    if not has_base:
        scene, facts = _on_bare_floor(scene, facts)
    poses += [_close_up(scene, rng) for _ in range(VIEWS_PER_SCENE - FLOWN_VIEWS)]
    for item in facts["objects"]:
        item["category"] = scenes.label(item["category"])

    views = open_renderer(scene).render(poses)
    boxes = np.pad(object_boxes(views, len(scene.objects)), ((0, 0), (0 if has_base else 1, 0), (0, 0)))
    pictures = views.rgb
    if scenes.varied:
        floor_seed, other_floor = rng.integers(2**32), rng.random() < _OTHER_FLOOR
        for view, segmentation in enumerate(views.segmentation):
            if other_floor:
                floor_rng = np.random.default_rng(floor_seed)
                pictures[view] = with_other_floor(pictures[view], segmentation == 0, floor_rng)
            if view >= FLOWN_VIEWS and rng.random() < _NOTHING:
                pictures[view], boxes[view] = picture_of_nothing(len(segmentation), rng), 0
            if rng.random() < _DEGRADED:
                pictures[view] = degraded(pictures[view], rng)
    return pictures, boxes, facts


def _on_bare_floor(scene: Scene, facts: Facts) -> tuple[Scene, Facts]:
    """Without its base, which keeps its place in the facts but is never in view."""
    lowered = []
    for item in scene.objects[1:]:
        x, y, z = item.position
        lowered.append(
            replace(item, position=(x, y, z - item.to_world(item.asset.geometry().vertices)[:, 2].min()))
        )
    together = scene_facts(Scene((replace(scene.objects[0], position=(50.0, 0.0, 0.0)), *lowered)))
    relations = [relation for relation in together["relations"] if relation[2] != 0]
    return replace(scene, objects=tuple(lowered)), facts | {"relations": relations}


def _close_up(scene: Scene, rng: np.random.Generator) -> Pose:
    """From where one object fills between a fifth of the picture and all of it."""
    corners = scene.objects[rng.integers(len(scene.objects))].corners
    size = np.ptp(corners, axis=0).max()
    side, rise = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 1.1)
    direction = np.array([np.cos(side) * np.cos(rise), np.sin(side) * np.cos(rise), np.sin(rise)])
    distance = np.clip(size * np.exp(rng.uniform(np.log(1.5), np.log(6))), 0.4, 4)
    target = corners.mean(axis=0) + rng.normal(0, 0.05 * distance, 3)
    return look_at(tuple(corners.mean(axis=0) + distance * direction), tuple(target))
