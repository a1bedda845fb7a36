import math

import numpy as np
import pytest

from cabot_training.data.flights import UnsteadyTeacher, random_tasks
from datasets_etcap.dataset import read_scenes
from datasets_etcap.simulator import Pose
from explore_and_tell import Task, run_episodes
from explore_and_tell.agents.teacher import SEARCH, Teacher


@pytest.fixture(scope="module")
def scenes(data):
    return [record.scene for record in read_scenes(data, "train")]


def fly(tasks, navigator=None):
    return run_episodes(tasks, navigator or Teacher(), size=32)


def test_it_stops_above_the_objects_having_seen_them_from_several_sides(scenes):
    rng = np.random.default_rng(0)
    tasks = [task for scene in scenes for task in random_tasks(scene, rng, 4)]
    for task, episode in zip(tasks, fly(tasks), strict=True):
        before, end = episode.poses[-2:]
        assert episode.stopped
        assert episode.found_objects
        assert end.z > task.scene.extents[2]
        assert math.hypot(end.x, end.y) < math.hypot(*task.scene.extents[:2]) + 1.25
        assert abs(math.remainder(end.heading - before.heading, 360)) > 10
        assert all(abs(move) <= 1.6 + 1e-6 for action in episode.actions for move in action[:3])


def test_it_searches_until_something_is_in_view(scenes):
    (episode,) = fly([Task(scenes[0], Pose(3.6, 0, 1.3, 0, -15))])
    first_sight = next(view for view, areas in enumerate(episode.areas) if any(areas))
    assert first_sight >= 3
    assert episode.actions[:first_sight] == [SEARCH] * first_sight
    assert episode.found_objects


def test_its_labels_are_the_same_from_either_side_and_move_on_all_axes_at_once(scenes):
    east, west = fly([Task(scenes[0], Pose(3.6 * side, 0, 0.5, 90 + 90 * side, -8)) for side in (1, -1)])
    assert east.actions[0] == pytest.approx(west.actions[0])
    assert east.actions[0].forward > 0
    assert east.actions[0].up > 0 > east.actions[0].look_up


def test_labelling_afterwards_gives_what_it_did_and_uses_no_later_view(scenes):
    tasks = random_tasks(scenes[1], np.random.default_rng(0), 6, lost=0.5)
    for episode in fly(tasks):
        assert [
            Teacher().advise(scenes[1], episode, view) for view in range(len(episode.actions))
        ] == episode.actions


def test_the_unsteady_teacher_wobbles_and_still_stops(scenes):
    tasks = random_tasks(scenes[0], np.random.default_rng(0), 4)
    for steady, shaken in zip(fly(tasks), fly(tasks, UnsteadyTeacher(np.random.default_rng(0))), strict=True):
        assert shaken.actions[0] != steady.actions[0]
        assert shaken.stopped
