"""The memory's places, map and choices, in a yard whose truth is known."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation

from datasets_etcap.simulator import Pose, camera_axes, project
from datasets_etcap.simulator.camera import ROOM_FOCAL_LENGTH
from modeling_cabot import Sighting
from modeling_cabot.memory_explorer import SEEN_ENOUGH, next_view
from modeling_cabot.memory_footing import Footing
from modeling_cabot.memory_gains import DOUBT, FRONTIER
from modeling_cabot.memory_poses import Stance
from modeling_cabot.room_geometry import level_rays, ray_frames
from modeling_cabot.room_perception import Places, offsets_of

from .yard import CAMERA, Yard, matrix, thing

MUG = thing("mug", (2.0, 0.0, 0.1))
AROUND = [(0, 0, 1.3, 0), (2, -1.8, 1.1, 90), (0.8, 1.3, 1.5, -45)]
TABLE = thing("table", (2.0, 0.0, 0.35), "blue", (0.9, 1.4, 0.7))


@given(st.floats(-80, 80), st.floats(0, 1), st.floats(0, 1))
def test_a_ray_leads_back_to_its_pixel_in_the_simulators_camera(elevation, x, y):
    ray = level_rays(torch.tensor([x, y]), torch.tensor(elevation), 79).numpy()
    pose = Pose(0, 0, 0, 0, elevation)
    assert project(ray, pose, 100, ROOM_FOCAL_LENGTH) == pytest.approx([100 * x, 100 * y, 1], abs=0.01)
    assert ray @ camera_axes(pose)[2] == pytest.approx(1, abs=1e-5)


@given(st.lists(st.floats(-0.5, 0.5), min_size=3, max_size=3))
def test_a_place_survives_its_offsets(shift):
    ray = torch.tensor([[2.0, 1.0, -1.0]])
    frames, centre = ray_frames(ray), ray + torch.tensor(shift)
    assert torch.allclose(Places(frames, offsets_of(centre, frames), None, None).centres, centre, atol=1e-5)


@given(st.floats(-179, 179), st.floats(-90, 90))
def test_five_numbers_and_a_matrix_mean_the_same(heading, elevation):
    pose = matrix(1, 2, 3, heading, elevation)
    assert Stance(1, 2, 3, heading, elevation).pose() == pytest.approx(pose, abs=1e-9)
    assert Stance.of(pose) == pytest.approx((1, 2, 3, heading, elevation), abs=1e-3)


@pytest.mark.parametrize(("depth", "within"), [(True, 0.05), (False, 0.1)], ids=["by depth", "by rays"])
def test_a_mug_seen_from_three_sides_is_one_mug_and_is_placed(depth, within):
    yard = Yard([MUG], frame=np.eye(4))
    for stance in AROUND:
        memory = yard.look(*stance, depth=depth)
    (mug,) = memory.objects()
    assert (mug.category, mug.colour, mug.views) == ("mug", "red", (0, 1, 2))
    assert math.dist(mug.place, (2.0, 0.0, 0.1)) < within
    assert mug.size == (pytest.approx((0.22, 0.18), abs=0.05) if depth else None)


def test_one_ray_tells_no_place_and_makes_no_map():
    memory = Yard([MUG]).look(*AROUND[0], depth=False)
    assert [(item.category, item.place) for item in memory.objects()] == [("mug", None)]
    with pytest.raises(ValueError, match="give `depth`"):
        next_view(memory)


def test_depth_without_a_pose_tells_a_size():
    yard = Yard([MUG])
    picture, depth = yard.draw(matrix(*AROUND[0]))
    yard.memory.add(picture, None, depth=depth[::2, ::2], camera=CAMERA)
    (mug,) = yard.memory.objects()
    assert mug.place is None and 0.15 < max(mug.size) < 0.45


@pytest.mark.parametrize(("seed", "roll"), list(enumerate([0, 15, -25, 90, -90, 0, 40, 90])))
def test_any_frame_and_any_roll_give_the_same_account(seed, roll):
    frame = np.eye(4)
    frame[:3, :3], frame[:3, 3] = Rotation.random(random_state=seed).as_matrix(), (500, -30, 7)
    yard = Yard([TABLE, thing("mug", (1.9, 0.2, 0.8))], frame=frame)
    for x, y, z, heading in [*AROUND, (0, 0, 1.3, 180), (0, 0, 1.3, -110), (0.3, -0.5, 1.37, 15)]:
        memory = yard.look(x, y, z, heading, -25, roll)
    assert memory.describe() == "There is a blue table. On the table there is a red mug."
    assert math.dist(memory.objects()[1].place, (frame @ (1.9, 0.2, 0.8, 1))[:3]) < 0.07
    assert memory.poses[-1].z == pytest.approx(1.37, abs=0.08)


@pytest.mark.parametrize(
    "other", [(2.0, 0.3, 0.1), (-2.0, 0.0, 0.1)], ids=["side by side", "never in one view"]
)
def test_two_alike_are_two(other):
    yard = Yard([MUG, thing("mug", other)])
    for x, heading in ((0, 0), (0, 180), (0.5, 10), (-0.5, 170)):
        memory = yard.look(x, 0, 1.3, heading)
    assert memory.describe() == "On the floor there are two red mugs."


def test_a_small_thing_on_another_stays_itself_whatever_they_are_called():
    things = [
        thing("gizmo", (1.5, 0, 0.1), "blue", (0.3, 0.3, 0.2)),
        thing("widget", (1.45, 0, 0.25), "blue", (0.1,) * 3),
    ]
    yard = Yard(things)
    for stance in ((0, 0, 1.0, 0), (1.5, -1.2, 0.9, 90), (0.6, 0.9, 0.8, -45)):
        memory = yard.look(*stance)
    assert [(item.category, item.views) for item in memory.objects()] == [
        ("gizmo", (0, 1, 2)),
        ("widget", (0, 1, 2)),
    ]


@pytest.mark.parametrize(("heading", "kept"), [(0, 0), (180, 1)], ids=["facing it", "facing away"])
def test_what_closer_views_should_show_and_do_not_is_forgotten(heading, kept):
    yard = Yard([MUG])
    assert len(yard.look(0, 0, 1.3, 0).objects()) == 1
    yard.things = []
    for _ in range(25):
        memory = yard.look(1.2, 0, 1.3, heading, -55)
    assert len(memory.objects()) == kept


def test_it_maps_the_walls_where_they_are():
    plan = Yard().look(0, 0, 1.3, 0).map
    cells = plan.cells_of(np.array([3.0, 2.4, -1.0, 4.0]))
    assert plan.is_wall[cells].tolist() == [True, False, False, False]
    assert plan.is_known[cells].tolist() == [True, True, False, False]


def test_the_map_grows_along_a_corridor_and_keeps_what_it_had():
    yard = Yard(reach=(30.0, 1.0))
    for x in range(-28, 29, 4):
        memory = yard.look(x, 0, 1.3, 60)
    assert memory.map.is_wall[memory.map.cells_of(np.array([-27.4 + 1j, 28.6 + 1j]))].all()
    assert any(next_view(memory).action)


def test_it_keeps_its_height_over_a_floor_that_slopes():
    yard = Yard([thing("mug", (7.0, 0.0, 0.66))], reach=(9.0, 2.0), slope=0.08)
    for x in range(6):
        memory = yard.look(x, 0, 1.3 + 0.08 * x, 0)
    assert memory.map.furnished[memory.map.cells_of(np.arange(1.6, 6.4, 0.2))].sum() == 0
    assert next_view(memory).action[2] == 0
    (mug,) = memory.objects()
    assert math.dist(mug.place[:2], (7, 0)) < 0.1


@pytest.mark.parametrize("pause", [0, 12])
def test_walls_undo_drift(pause):
    rng, yard = np.random.default_rng(0), Yard([MUG, thing("bowl", (-2.0, 1.0, 0.1))])
    drift = np.zeros(4)
    for step in range(24):
        stance = np.array([0.6 * math.cos(step), 0.6 * math.sin(step), 1.3, 50.0 * step])
        turned = complex(*stance[:2]) * np.exp(1j * math.radians(drift[3]))
        reckoned = tuple(np.add([turned.real, turned.imag, *stance[2:]], drift))
        for _ in range(1 if step else 1 + pause):
            memory = yard.look(*stance, reckoned=reckoned)
        drift += rng.normal((0.01, 0.01, 0.01, 0.7), (0.01, 0.01, 0.01, 0.5))
    assert drift[3] > 12 and drift[0] > 0.15
    places = [item.place for item in memory.objects()]
    assert np.allclose(places, [(2.0, 0.0, 0.1), (-2.0, 1.0, 0.1)], atol=0.12)


def test_exact_odometry_is_left_alone_by_a_panel_that_stands_off_the_wall():
    yard = Yard([thing(None, (0.0, 2.94, 1.0), "green", (2.5, 0.12, 2.0))])
    stances = [(0.3 * math.cos(step), 0.3 * math.sin(step), 1.3, -50.0 * step) for step in range(16)]
    for stance in stances:
        memory = yard.look(*stance)
    assert np.allclose([pose[:3] for pose in memory.poses], np.array(stances)[:, :3], atol=0.02)


def test_a_climb_that_falls_short_tells_the_height_against_a_wrong_first_guess():
    footing = Footing((0.1, 0.5, 0.9, 1.3, 1.7, 2.1))
    footing.add_view(np.zeros(5), None, None, (math.log(0.95), 0.1))
    assert (footing.levelling[2, 3], footing.knows_height) == (0.9, False)
    footing.add_view(np.array([1.2, 0, 0.8, 0, 0]), np.array([1.2, 0, 1.6, 0, 0]), None, (math.log(1.9), 0.1))
    assert (footing.levelling[2, 3], footing.knows_height) == (1.3, True)


def test_it_looks_all_round_and_stops_sooner_in_a_smaller_room():
    small, large = (Yard(reach=(reach, reach)).fly() for reach in (2.0, 6.0))
    assert 4 <= len(small.poses) < len(large.poses) < 40
    assert all(large.map.is_known[large.map.cells_of(complex(x, y))] for x in (-4, 0, 4) for y in (-4, 0, 4))
    assert next_view(small)[::3] == ((0, 0, 0, 0, 0), SEEN_ENOUGH)


def test_it_says_where_it_wants_to_look_in_the_users_frame_and_why():
    frame = np.eye(4)
    frame[:3, :3], frame[:3, 3] = Rotation.from_euler("x", -90, degrees=True).as_matrix(), (10, 20, 30)
    wish = next_view(Yard(frame=frame).look(0, 0, 0.7, 30))
    forward, left, up, turn, _ = wish.action
    arrival = complex(forward, left) * np.exp(1j * math.radians(30))
    place, target = (np.linalg.solve(frame, [*each, 1]) for each in (wish.place, wish.target))
    assert place[:3] == pytest.approx((arrival.real, arrival.imag, 1.3), abs=0.02) and up == pytest.approx(
        0.6, abs=0.02
    )
    bearing = (complex(*target[:2]) - arrival) / np.exp(1j * math.radians(30 + turn))
    assert abs(np.angle(bearing, deg=True)) < 35 and wish.reason == FRONTIER


def test_what_its_map_promises_counts_for_less_after_twenty_views_and_more_before():
    def worth(memory, disillusion):
        memory.config.disillusion = disillusion
        return next_view(memory).worth

    yard = Yard(reach=(5.0, 5.0))
    for share in (4, 1, 4 / 9):  # (20 / views) ** 2
        for _ in range(10):
            memory = yard.look(0, 0, 1.3, 0)
        assert worth(memory, 2) == pytest.approx(share * worth(memory, 0)) and worth(memory, 0) > 0


def test_it_moves_closer_to_what_it_cannot_name():
    def nearest_looks(names):
        for place in (4 + 1j, 3 - 1.5j, 3.5 + 0j, 4.2 - 2j):
            mug = thing("mug", (place.real, place.imag, 0.1))
            yard = Yard([mug], (5.0, 5.0), evidence={"names": names}, furnished_worth=0.0)
            yard.fly(views=12)
            ahead = [(place - complex(x, y)) / np.exp(1j * math.radians(turn)) for x, y, _, turn in yard.path]
            yield min(abs(each) for each in ahead if abs(np.angle(each)) < 0.6)

    assert max(nearest_looks({"mug": 0.3, "bowl": 0.3, "object": 0.4})) < 1.8
    assert np.median(list(nearest_looks(None))) > 2.5  # what it is sure of, it passes by


def test_a_doubt_is_given_as_the_reason():
    names = {"mug": 0.3, "bowl": 0.3, "object": 0.4}
    yard = Yard([MUG], evidence={"names": names}, furnished_worth=0.0, unknown_worth=0.0)
    wish = next_view(yard.look(-0.5, 0, 1.3, 0))
    assert wish.reason == DOUBT and math.dist(wish.target[:2], (2, 0)) < 0.4


def test_a_ground_robot_keeps_its_height_and_goes_round_what_a_drone_flies_over():
    low = thing("table", (1.5, 0.0, 0.2), "blue", (0.8, 2.4, 0.4))
    yard = Yard([low], reach=(5.0, 2.5))
    yard.fly(views=20, height=0.9, keep_height=True)
    path = np.array(yard.path)
    way = np.concatenate([np.linspace(*pair, 20) for pair in itertools.pairwise(path)])
    assert set(path[:, 2]) == {0.9} and path[:, 0].max() > 2.2
    assert not ((np.abs(way[:, 0] - 1.5) < 0.4) & (np.abs(way[:, 1]) < 1.2)).any()


@pytest.mark.parametrize("door", [0.63, -1.1])
def test_with_depth_it_finds_a_narrow_doorway_and_keeps_off_the_wall(door):
    halves = [thing(None, (2.0, door + side * 3.3, 1.3), "blue", (0.1, 6.0, 2.6)) for side in (-1, 1)]
    yard = Yard(halves, reach=(5.0, 2.5), restlessness=0.12)
    yard.fly(views=30)
    crossings = [
        before[1] + (2 - before[0]) / (after[0] - before[0]) * (after[1] - before[1])
        for before, after in itertools.pairwise(yard.path)
        if (before[0] < 2) != (after[0] < 2)
    ]
    assert crossings and np.abs(np.subtract(crossings, door)).max() < 0.3


STILL, AHEAD = (0, 0, 0, 0, 0), (1.2, 0, 0, 90, 10)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"odometry": (0, 0, math.nan, 0, 0)}, "five finite numbers"),
        ({"odometry": "north"}, "five finite numbers"),
        ({"odometry": (0, 0, 0, 0, 200)}, "from -90 to 90"),
        ({"odometry": (160, 0, 0, 90, 10), "action": AHEAD}, "moved by 160 for an action of 1.2 m"),
        (
            {"odometry": (1.2, 0, 0, math.pi / 2, 0.17), "action": AHEAD},
            "turned by 1.57 for an action of 90°",
        ),
        ({"odometry": (1.2, 0, 0, -90, 10), "action": AHEAD}, "counter-clockwise"),
        ({"odometry": (1.2, 0, 0, 90, 0.175), "action": AHEAD}, "tilted by 0.175"),
        ({"odometry": (400, 0, 0, 0, 0)}, "over 150 from the start"),
        ({"action": (math.nan, 0, 0, 0, 0)}, "action must be five finite numbers"),
        ({"odometry": np.eye(4)}, "not both"),
        ({"odometry": np.diag([1.0, -1, 1, 1])}, "a rotation and a shift"),
        ({"odometry": matrix(1, 2, 3, 0).T}, "a rotation and a shift"),
        ({"camera": None}, "160 x 120 needs its camera"),
        ({"camera": (0.6, 0.8, 0.5, 0.5)}, "in pixels of this 160 x 120 picture"),
        ({"camera": (525, 525, 320, 240)}, "in pixels of this 160 x 120 picture"),
        ({"depth": np.full((120, 160), 2000, np.uint16)}, "divide millimetres"),
        ({"depth": np.full((120, 160), 2000.0)}, "its median is 2000"),
        ({"depth": np.full((120, 160), -2.0)}, "ahead of the camera"),
        ({"depth": np.ones((160, 120))}, "the picture's proportions"),
    ],
)
def test_a_bad_view_is_refused_in_words_and_changes_nothing(changes, cause):
    yard = Yard([MUG])
    picture, depth = yard.draw(matrix(0, 0, 1.3, 0, 0))
    good = {"picture": picture, "odometry": STILL, "depth": depth, "camera": CAMERA}
    yard.memory.add(**good)
    with pytest.raises(ValueError, match=cause):
        yard.memory.add(**good | changes)
    yard.memory.add(**good)
    assert [item.views for item in yard.memory.objects()] == [(0, 1)]


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([Sighting((10, 20, 60, 90), "mug")], "in fractions of the picture"),
        ([Sighting((0.6, 0.2, 0.1, 0.9), "mug")], "x0, y0, x1, y1"),
        ([Sighting((0, 0, 1, 1), 7)], "name must be text"),
        ([Sighting((0, 0, 1, 1), "mug", 85)], "from 0 to 1"),
        ([((0, 0, 1, 1), "mug", 0.9)], "a list of Sighting"),
        (None, "a list of Sighting"),
        ([Sighting((0, 0, 1, 1), "mug")] * 201, "the limit is 200"),
    ],
)
def test_a_finders_mistakes_are_refused_in_words(found, cause):
    memory = Yard().memory
    memory.finder = lambda picture: found
    with pytest.raises(ValueError, match=cause):
        memory.add(np.zeros((8, 8, 3), np.uint8))


@pytest.mark.parametrize("unknown", [0.0, math.nan, math.inf])
def test_holes_in_depth_and_boxes_of_no_area_do_no_harm(unknown):
    yard = Yard([MUG])
    yard.memory.finder = lambda picture: [*yard.find(picture), Sighting((0.1, 0.1, 0.1, 0.1), "dot", 0.1)]
    for share, stance in zip((1.0, 0.3, 0.3), AROUND, strict=True):
        picture, depth = yard.draw(matrix(*stance))
        depth[np.random.default_rng(0).random(depth.shape) < share] = unknown
        yard.memory.add(picture, matrix(*stance), None, depth, CAMERA)
    (mug,) = yard.memory.objects()
    assert math.dist(mug.place, (2.0, 0.0, 0.1)) < 0.07 and any(next_view(yard.memory).action)
