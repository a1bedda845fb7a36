import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from datasets_etcap.simulator.camera import FIELD_OF_VIEW, camera_axes, project
from datasets_etcap.simulator.world import Pose, look_at

coordinates = st.floats(-4, 4)
poses = st.builds(Pose, coordinates, coordinates, coordinates, st.floats(0, 360), st.floats(-90, 90))


def test_the_field_of_view_is_that_of_a_50_mm_lens():
    assert round(FIELD_OF_VIEW, 1) == 39.6
    edge = math.tan(math.radians(FIELD_OF_VIEW / 2))
    top_left, bottom_right = project([(1, edge, edge), (2, -2 * edge, -2 * edge)], Pose(0, 0, 0, 0, 0))
    assert top_left == pytest.approx((0, 0, 1), abs=1e-9)
    assert bottom_right == pytest.approx((256, 256, 2))


@given(poses)
def test_the_axes_are_orthonormal_and_never_roll(pose):
    right, up, forward = axes = camera_axes(pose)
    assert axes @ axes.T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.cross(forward, up) == pytest.approx(right, abs=1e-9)
    assert right[2] == 0 and up[2] >= 0


@given(poses, st.integers(1, 999))
def test_the_point_looked_at_is_in_the_middle(pose, size):
    target = (0.3, -0.2, 5.0)
    expected = (size / 2, size / 2, math.dist(pose.position, target))
    assert project(target, look_at(pose.position, target), size) == pytest.approx(expected)


@pytest.mark.parametrize(("elevation", "z", "side"), [(-90, 0, -1), (90, 4, 1)])
def test_the_heading_turns_the_picture_when_looking_straight_down_or_up(elevation, z, side):
    x, y, _ = project((0, 0.5, z), Pose(0, 0, 2, 90, elevation))
    assert x == pytest.approx(128) and np.sign(y - 128) == side


def test_a_point_behind_the_camera_has_no_pixel():
    x, y, depth = project((-1, 0, 0), Pose(0, 0, 0, 0, 0))
    assert math.isnan(x) and math.isnan(y) and depth == -1
