import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from datasets_etcap.errors import InputError
from datasets_etcap.simulator import (
    Occupancy,
    Pose,
    Scene,
    SceneObject,
    evaluation_start,
    nearest_cell,
    random_start,
)


def box(low, high, *pose):
    return SceneObject(SimpleNamespace(bounds=lambda: np.array([low, high], np.float32)), *pose)


def test_a_table_occupies_the_cells_in_its_box_faces_included():
    room = Occupancy(Scene((box((-0.6, -0.4, 0), (0.6, 0.4, 0.75)),)))
    occupied = {tuple(index - (10, 10, 0)) for index in np.argwhere(~room.free)}
    assert room.free.shape == (21, 21, 11)
    assert occupied == {(x, y, z) for x in (-1, 0, 1) for y in (-1, 0, 1) for z in (0, 1)}
    assert room.is_free((10, -10, 10)) and not room.is_free((0, 0, 1))
    assert not any(room.is_free(cell) for cell in [(11, 0, 0), (0, -11, 0), (5, 5, -1), (0, 0, 11)])


def test_cells_under_a_raised_floor_are_occupied():
    assert Occupancy(Scene((), floor_height=0.05)).free.all()
    assert Occupancy(Scene((), floor_height=0.2)).free_cells()[:, 2].min() == 1


@given(st.integers(0, 2**32))
def test_a_turned_box_occupies_the_cells_in_the_hull_of_its_corners(seed):
    rng = np.random.default_rng(seed)
    turn = Rotation.random(random_state=rng).as_quat(scalar_first=True)
    item = box(rng.uniform(-1, -0.2, 3), rng.uniform(0.2, 1, 3), tuple(rng.uniform(0, 2, 3)), tuple(turn))
    points = np.argwhere(np.ones((21, 21, 11))) * 0.4 + (-4, -4, 0.1)
    outside = Delaunay(item.corners).find_simplex(points) < 0
    assert np.array_equal(Occupancy(Scene((item,))).free.ravel(), outside)


def test_starts_are_free_cells_that_face_the_origin_unless_lost():
    room, rng = Occupancy(Scene((box((-3, -3, 0), (3, 3, 3)),))), np.random.default_rng(0)
    misses = {}
    for start in ("centred", "lost"):
        poses = [random_start(rng, room, start) for _ in range(100)]
        assert all(room.is_free(nearest_cell(pose.position)) for pose in poses)
        assert len({pose.position for pose in poses}) > 90
        positions, (heading, elevation) = np.array(poses)[:, :3], np.radians(np.array(poses)[:, 3:].T)
        gaze = np.cos(elevation) * np.cos(heading), np.cos(elevation) * np.sin(heading), np.sin(elevation)
        towards = -positions / np.linalg.norm(positions, axis=1, keepdims=True)
        assert np.allclose(gaze[2], towards[:, 2])
        misses[start] = np.linalg.norm(np.transpose(gaze) - towards, axis=1)
    assert misses["centred"].max() < 1e-9
    assert np.median(misses["lost"]) > 0.5


def test_the_published_start_aims_ten_centimetres_higher():
    stored, rng = Pose(2.0, 0, 2.1, 180, -math.degrees(math.atan(2.1 / 2))), np.random.default_rng(0)
    assert evaluation_start(stored, "physical", "centred", rng) == stored
    assert evaluation_start(stored, "published", "centred", rng) == pytest.approx((2.0, 0, 2.1, 180, -45))


def test_a_full_scene_and_an_unknown_start_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="no free cell"):
        random_start(rng, Occupancy(Scene((), floor_height=5)))
    with pytest.raises(InputError, match="'centered'"):
        random_start(rng, Occupancy(Scene(())), "centered")
