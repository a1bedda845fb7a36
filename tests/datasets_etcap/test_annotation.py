"""Annotation of random scenes, checked by other means than those that made it."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from datasets_etcap.annotation import annotate, vocabulary
from datasets_etcap.simulator import STOP, Occupancy, move, open_renderer, random_scene, visible_areas
from etcap_metrics import ground, grounding_scores

SCENES = 16


@pytest.fixture(scope="module")
def annotated():
    scenes = [random_scene([77, seed]) for seed in range(SCENES)]
    return [(scene, annotate(scene, np.random.default_rng(seed))) for seed, scene in enumerate(scenes)]


def faces_the_origin(pose):
    heading, elevation = math.radians(pose.heading), math.radians(pose.elevation)
    level = math.cos(elevation)
    forward = np.array([level * math.cos(heading), level * math.sin(heading), math.sin(elevation)])
    return np.allclose(forward * math.hypot(*pose.position), -np.array(pose.position), atol=1e-6)


def test_candidates_lie_in_the_band_around_the_scene(annotated):
    for scene, annotation in annotated:
        assert len(set(annotation.candidates)) == 20
        assert set(annotation.good_viewpoints) <= set(annotation.candidates)
        x, y, z = scene.extents
        for pose in annotation.candidates:
            assert x - 1e-9 <= abs(pose.x) <= x + 1 and y - 1e-9 <= abs(pose.y) <= y + 1 and pose.z >= z + 0.5
            assert faces_the_origin(pose)


def test_good_viewpoints_show_more_of_the_least_visible_object_than_other_candidates(annotated):
    gains = []
    for scene, annotation in annotated:
        areas = visible_areas(open_renderer(scene).segment(annotation.candidates), len(scene.objects))
        chosen = [annotation.candidates.index(pose) for pose in annotation.good_viewpoints]
        gains.append(areas[chosen].min(axis=1).mean() / max(areas.min(axis=1).mean(), 1))
        for index, stored in zip(chosen, annotation.good_areas, strict=True):
            expected = Counter()
            for item, pixels in zip(scene.objects, areas[index], strict=True):
                expected[item.category] += pixels
            assert stored == +expected
    assert np.median(gains) > 1.5


def test_every_trajectory_replays_exactly_and_ends_at_its_good_viewpoint(annotated):
    for scene, annotation in annotated:
        occupancy = Occupancy(scene)
        goals = [pose for pose in annotation.good_viewpoints for _ in range(3)]
        for trajectory, goal in zip(annotation.trajectories, goals, strict=True):
            poses, actions = trajectory.poses, trajectory.actions
            assert 2 <= len(poses) == len(actions) <= 13
            assert actions[-1] == STOP and STOP not in actions[:-1]
            replayed = itertools.accumulate(
                actions[:-1],
                lambda pose, action, room=occupancy: move(pose, action, occupancy=room),
                initial=poses[0],
            )
            assert list(replayed) == poses
            assert poses[-1] == pytest.approx(goal)
            assert all(map(faces_the_origin, poses))
            assert np.abs(np.array(actions)[:, :3]).max() <= 1.6 + 1e-9


def surface_points(item):
    geometry = item.asset.geometry()
    mesh = trimesh.Trimesh(item.to_world(geometry.vertices), geometry.faces, process=False)
    return np.concatenate([mesh.vertices, trimesh.sample.sample_surface(mesh, 3000, seed=1)[0]])


def is_true(predicate, subject, target):
    """Judges by clouds of surface points alone, with a few centimetres' slack for their coarseness."""
    if target is None:
        return predicate == "on" and subject[:, 2].min() < 0.025
    low, high = target.min(axis=0), target.max(axis=0)
    centre = (subject.min(axis=0) + subject.max(axis=0)) / 2
    outwards = np.abs((2 * centre - low - high) / (high - low))[:2].max()
    if predicate in ("next_to", "near", "far_from"):
        gap = cKDTree(target).query(subject[::8], eps=0.02)[0].min()
        return {"next_to": gap < 0.23, "near": gap < 0.53, "far_from": gap > 0.75}[predicate]
    in_line = target[cKDTree(subject[:, :2]).query(target[:, :2], distance_upper_bound=0.04)[0] < 0.04]
    if predicate == "under":
        return in_line[:, 2].max(initial=0) > subject[:, 2].max()
    is_held = subject[:, 2].min() > 0.015 and in_line[:, 2].min(initial=9) < centre[2]
    extras = {
        "on": True,
        "in": outwards < 1 and subject[:, 2].min() < high[2] - 0.05,
        "centre_of": outwards < 0.5,
        "edge_of": outwards > 0.6,
    }
    return is_held and extras[predicate]


def test_what_paragraphs_state_is_true_by_an_independent_geometric_check(annotated):
    checked, false, swaps_caught = Counter(), [], []
    for scene, annotation in annotated:
        points = {index: surface_points(item) for index, item in enumerate(scene.objects)} | {-1: None}
        stated = {}
        for text in annotation.captions:
            mentions, statements = ground(text, annotation.facts, vocabulary())
            index_of = {place: mention.matched for place, mention in enumerate(mentions)} | {-1: -1}
            stated |= {(index_of[a], predicate, index_of[b]): text for a, predicate, b, _ in statements}
        for (a, predicate, b), text in stated.items():
            checked[predicate] += 1
            if not is_true(predicate, points[a], points[b]):
                false.append((scene.objects[a].category, predicate, b, text))
            if predicate == "on" and b == 0:
                swaps_caught.append(
                    not is_true("on", points[b], points[a]) and not is_true("on", points[a], None)
                )
    assert false == []
    assert {"on", "next_to", "near", "centre_of", "edge_of"} <= set(checked)
    assert all(swaps_caught)


def test_the_references_score_well_enough_to_be_references(annotated):
    rows = [(text, annotation.facts) for _, annotation in annotated for text in annotation.captions]
    scores = grounding_scores(*map(list, zip(*rows, strict=True)), vocabulary()).scores
    assert min(scores["object_precision"], scores["relation_accuracy"]) >= 0.99
    assert min(scores["object_recall"], scores["colour_accuracy"]) >= 0.9
