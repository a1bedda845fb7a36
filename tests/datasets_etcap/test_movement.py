import json
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from datasets_etcap.errors import InputError
from datasets_etcap.simulator import (
    STOP,
    Action,
    Occupancy,
    Pose,
    Scene,
    action_between,
    cell_position,
    label_to_action,
    look_at,
    move,
    nearest_cell,
    published_labels,
)

cells = st.tuples(st.integers(-10, 10), st.integers(-10, 10), st.integers(0, 10))


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def room_with(*occupied):
    room = Occupancy(Scene(()))
    for x, y, z in occupied:
        room.free[x + 10, y + 10, z] = False
    return room


def test_published_steps_match_the_release(reference):
    steps = rows(reference / "published_steps.jsonl")
    assert steps
    for row in steps:
        assert move(row["pose"], row["action"], "published") == pytest.approx(row["next_pose"], abs=1e-6)


def test_published_labels_match_the_release(reference):
    paths = rows(reference / "published_labels.jsonl")
    assert paths
    for row in paths:
        assert published_labels(row["cells"]) == row["actions"]


def test_a_heading_error_swings_the_agent_round_under_the_published_rules_only():
    turned = move(Pose(3.2, 0, 1.7, 180, -28), Action(0, 0, 0, 40, 0), "published")
    assert turned == (3.2, 0, 1.7, 220, -28)
    assert move(turned, Action(0, 0, 0.3, 0, 0), "published").position == pytest.approx((2.4, 2.0, 2.0))
    assert move(turned, Action(0, 0, 0.3, 0, 0), "physical").position == (3.2, 0, 2.1)


def test_nothing_collides_under_the_published_rules():
    pose = move(Pose(2.0, 0, 0.5, 180, 0), Action(0.8, 0, 0, 0, 0), "published", room_with((4, 0, 1)))
    assert pose.position == (1.2, 0, 0.5)


@pytest.mark.parametrize("rules", ["physical", "published"])
def test_stop_changes_nothing(rules):
    assert move(Pose(3.2, 0, 1.7, 220, -28), STOP, rules) == (3.2, 0, 1.7, 220, -28)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ((0.8, 0, 0, 0, 0), (0, 0.8, 0.9, 90, 0)),
        ((0, 0.4, 0, 0, 0), (-0.4, 0, 0.9, 90, 0)),
        ((0.4, 0, 0, -135, 100), (0, 0.4, 0.9, 315, 90)),
        ((0.19, -0.21, -1.6, 270, -10), (0.4, 0, 0.1, 0, -10)),
        ((9, 0, 1e300, 0, 0), (0, 1.6, 2.5, 90, 0)),
    ],
)
def test_a_physical_move_snaps_clips_and_then_turns(action, expected):
    assert move(Pose(0, 0, 0.9, 90, 0), action) == pytest.approx(expected)


def test_a_move_ends_before_an_obstacle_and_the_camera_still_turns():
    pose = move(Pose(0, 0, 0.5, 0, 0), Action(1.6, 0, 0, 30, -5), occupancy=room_with((3, 0, 1)))
    assert pose == (0.8, 0, 0.5, 30, -5)


def test_a_diagonal_does_not_cut_a_corner_but_passes_a_cell_beside_its_way():
    start, diagonal = Pose(0, 0, 0.5, 0, 0), Action(0.8, 0.8, 0, 0, 0)
    assert move(start, diagonal, occupancy=room_with((2, 1, 1))).position == (0.4, 0.4, 0.5)
    assert move(start, diagonal, occupancy=room_with((2, 0, 1))).position == (0.8, 0.8, 0.5)


@given(st.integers(0, 2**32), st.floats(0.02, 0.4))
def test_the_agent_never_leaves_the_grid_or_passes_through_an_occupied_cell(seed, density):
    rng = np.random.default_rng(seed)
    room = room_with()
    room.free &= rng.random(room.free.shape) > density
    pose = look_at(cell_position(rng.choice(room.free_cells())))
    for _ in range(12):
        after = move(pose, rng.uniform(-1, 1, 5) * (2, 2, 2, 400, 200), occupancy=room)
        assert after.position == cell_position(nearest_cell(after.position))
        assert 0 <= after.heading < 360 and -90 <= after.elevation <= 90
        flight = np.linspace(pose.position, after.position, 241)
        x, y, z = np.rint((flight - (-4, -4, 0.1)) / 0.4).astype(int).T
        assert room.free[x, y, z].all()
        pose = after


@given(cells, st.integers(0, 2), st.integers(-4, 4), st.floats(0, 359.9))
def test_the_exact_action_along_an_axis_replays(cell, axis, steps, heading):
    start = Pose(*cell_position(cell), heading, -20.0)
    goal = nearest_cell(np.add(start.position, np.eye(3)[axis] * steps * 0.4))
    end = look_at(cell_position(goal))
    reached = move(start, action_between(start, end), occupancy=room_with())
    assert reached.position == end.position
    assert math.remainder(reached.heading - end.heading, 360) == pytest.approx(0, abs=1e-9)
    assert reached.elevation == pytest.approx(end.elevation)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ((0, math.nan, 0, 0, 0), "nan"),
        ((0, 0, 0, math.inf, 0), "inf"),
        ((1, 2, 3), r"shape \(3,\)"),
        (np.zeros((1, 5)), r"shape \(1, 5\)"),
        ([1, [2, 3], 4, 5, 6], "ragged"),
        (["1", "2", "3", "4", "5"], "'1'"),
        (None, "None"),
    ],
)
def test_a_bad_action_is_refused_in_one_line(action, cause):
    with pytest.raises(InputError, match=f"^an action must be five finite numbers.*{cause}.*$"):
        move(Pose(0, 0, 0.1, 0, 0), action)


def test_unknown_rules_are_refused():
    with pytest.raises(InputError, match="'paper'"):
        move(Pose(0, 0, 0.1, 0, 0), STOP, "paper")


def test_a_label_becomes_a_signed_action_in_metres():
    moves = {"fb": ["backward", 3], "rl": ["left", 1], "ud": ["down", 2]}
    label = {"move": moves, "yaw": ["right", 9.46], "pitch": ["up", 2.5]}
    assert label_to_action(label) == (-1.2, 0.4, -0.8, -9.46, 2.5)
    assert label_to_action(published_labels([(1, 2, 3)])[0]).is_stop
    for damaged in ({}, [], {**label, "yaw": ["up", 1]}, {**label, "pitch": ["up", math.nan]}):
        with pytest.raises(InputError, match="not an action label"):
            label_to_action(damaged)


def test_labels_turn_the_short_way_across_heading_zero():
    label, _ = published_labels([(-5, 1, 2), (-5, -1, 2)])
    assert label["yaw"] == ["left", round(2 * math.degrees(math.atan(1 / 5)), 2)]
