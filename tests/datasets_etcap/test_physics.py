"""The drop is judged without MuJoCo: by known resting places, and by scipy on the settled shapes."""

import itertools
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.optimize import linprog
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from datasets_etcap.assets import AssetLibrary
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import SceneObject, arrange, draw_assets, random_scene, scene_to_json
from datasets_etcap.simulator.compose import spawn
from datasets_etcap.simulator.physics import settle, visible_sinking
from datasets_etcap.simulator.scene import STUDIO_LIGHTS


def block(size, low=None, knob=None):
    """A box, with perhaps one visible point that its convex piece leaves out."""
    low = np.multiply(size, (-0.5, -0.5, 0)) if low is None else np.array(low)
    bounds = np.array([low, low + size])
    corners = np.array(list(itertools.product(*bounds.T)))
    shape = SimpleNamespace(vertices=corners if knob is None else np.vstack([corners, knob]))
    return SimpleNamespace(
        id="block", bounds=lambda: bounds, convex_pieces=lambda: [corners], geometry=lambda: shape
    )


SHELF = SceneObject(block((1, 1, 0.01)), (0, 0, 0.7))


@pytest.fixture(scope="module")
def scenes():
    return [random_scene(seed) for seed in range(12)]


def overlap(first, second):
    """The diameter of the largest ball inside both hulls; below zero if they are apart."""
    if (first.min(axis=0) > second.max(axis=0)).any() or (second.min(axis=0) > first.max(axis=0)).any():
        return -np.inf
    planes = np.vstack([ConvexHull(points, qhull_options="QJ").equations for points in (first, second)])
    limits = np.column_stack([planes[:, :3], np.ones(len(planes))])
    return -2 * linprog((0, 0, 0, -1), limits, -planes[:, 3], bounds=(None, None)).fun


def world_pieces(item):
    return [item.to_world(piece) for piece in item.asset.convex_pieces()]


def world_triangles(item):
    geometry = item.asset.geometry()
    return item.to_world(geometry.vertices)[geometry.faces]


def is_within(distance, first, second):
    """Whether two sets of triangles come that close, tried at the corners and along the edges of the first."""
    low, high = second.min(axis=1) - distance, second.max(axis=1) + distance
    first = first[
        ((first.max(axis=1) > low.min(axis=0)) & (first.min(axis=1) < high.max(axis=0))).all(axis=1)
    ]
    starts, ends = first.reshape(-1, 3), np.roll(first, 1, axis=1).reshape(-1, 3)
    counts = (np.linalg.norm(ends - starts, axis=1) / distance).astype(int) + 1
    shares = np.concatenate([np.arange(count) / count for count in counts] or [[]])[:, None]
    points = starts.repeat(counts, axis=0) * (1 - shares) + ends.repeat(counts, axis=0) * shares
    points = points[np.argsort(points[:, 2])]
    for chunk in np.array_split(points, len(points) // 200 + 1):
        near, triangle = np.nonzero(((chunk[:, None] > low) & (chunk[:, None] < high)).all(axis=2))
        if len(near):
            closest = trimesh.triangles.closest_point(second[triangle], chunk[near])
            if (np.linalg.norm(closest - chunk[near], axis=1) < distance).any():
                return True
    return False


def test_a_block_lands_on_a_shelf_and_one_past_its_edge_on_the_floor():
    cube = block((0.2, 0.2, 0.2))
    landed, fallen = settle(SHELF, [SceneObject(cube, (0.1, 0.2, 1.2)), SceneObject(cube, (0.55, -0.2, 1.2))])
    assert landed.position == pytest.approx((0.1, 0.2, 0.71), abs=1e-3)
    assert np.sort(fallen.corners[:, 2]) == pytest.approx([0] * 4 + [0.2] * 4, abs=1e-3)


@pytest.mark.parametrize("thickness", [0.0, 0.003])
def test_a_thin_plate_never_falls_through_a_thin_shelf(thickness):
    for height in np.linspace(1.2, 2.2, 24):
        (plate,) = settle(SHELF, [SceneObject(block((0.2, 0.03, thickness)), (0, 0, height))])
        assert plate.position[2] == pytest.approx(0.71, abs=1e-3)


def test_a_large_block_rests_on_a_small_one():
    pile = [SceneObject(block((0.1, 0.1, 0.01)), (0, 0, 1.2)), SceneObject(block((0.5,) * 3), (0, 0, 1.3))]
    assert [item.position[2] for item in settle(SHELF, pile)] == pytest.approx([0.71, 0.72], abs=1e-3)


def test_a_tilted_post_topples():
    tilt = tuple(Rotation.from_euler("x", 25, degrees=True).as_quat(scalar_first=True))
    (post,) = settle(SHELF, [SceneObject(block((0.05, 0.05, 0.4)), (0, 0.1, 0.8), tilt)])
    assert post.corners[:, 2].max() == pytest.approx(0.76, abs=1e-3)


def test_a_block_jammed_under_the_shelf_is_not_called_settled():
    assert settle(SHELF, [SceneObject(block((0.6, 0.6, 0.704)))]) is None


def test_a_part_that_collides_with_nothing_is_noticed_when_it_sinks():
    knobbed = block((0.1, 0.1, 0.1), knob=(0, 0, -0.004))
    assert visible_sinking([SHELF, SceneObject(knobbed, (0, 0, 0.71))]) == pytest.approx(0.004)
    assert visible_sinking([SHELF, SceneObject(knobbed, (2, 0, 0))]) == pytest.approx(0.004)
    assert visible_sinking([SHELF, SceneObject(knobbed, (0, 0, 0.72))]) <= 0


def test_a_drop_onto_such_a_part_is_done_again():
    assets = [block((1, 1, 0.5), knob=(0, 0, 0.55)), block((0.4, 0.4, 0.2))]
    for seed in range(15):
        box = arrange(assets, np.random.default_rng(seed)).objects[1]
        knob = (np.array([0, 0, 0.55]) - box.position) @ box.rotation
        assert np.abs(knob - (0, 0, 0.1)).max() > 0.195


def test_objects_are_let_go_apart_over_the_base():
    base = SceneObject(block((0.6, 0.3, 1.0)))
    spawned = spawn(base, [block((0.4, 0.2, 0.3), low=(5, 5, 5))] * 6, np.random.default_rng(0))
    assert min(item.corners[:, 2].min() for item in spawned) == pytest.approx(1.5)
    assert all((np.abs(item.corners.mean(axis=0)[:2]) <= (0.3, 0.15)).all() for item in spawned)
    assert all(overlap(a.corners, b.corners) < 0 for a, b in itertools.combinations(spawned, 2))
    assert len({item.quaternion for item in spawned}) == 6


def test_a_base_stands_at_the_origin_wherever_its_own_origin_is():
    scene = arrange([block((1, 0.6, 0.5), low=(3, -2, 1)), block((0.1,) * 3)], np.random.default_rng(0))
    corners = scene.objects[0].corners
    assert np.allclose([corners.min(axis=0), corners.max(axis=0)], [(-0.5, -0.3, 0), (0.5, 0.3, 0.5)])


def test_an_object_too_large_for_a_scene_is_named():
    with pytest.raises(InputError, match=r"within 3 m.*block, is 9 m long"):
        arrange([block((1, 1, 1)), block((9, 9, 1))], np.random.default_rng(0))


def test_scenes_follow_the_recipe(scenes):
    for scene in scenes:
        base, *placed = scene.objects
        assert CATEGORIES[base.category].is_base and not any(CATEGORIES[i.category].is_base for i in placed)
        assert base.quaternion == (1, 0, 0, 0)
        assert scene.extents.max() <= 3
        shifts = np.subtract([light.position for light in scene.lights], [s.position for s in STUDIO_LIGHTS])
        assert ((shifts > -1e-9) & (shifts < 1 + 1e-9)).all() and shifts.std() > 0.1


def test_the_number_of_placing_objects_follows_the_paper():
    library = SimpleNamespace(draw_base=lambda *_: "base", draw_placing=lambda *_: "placing")
    rng = np.random.default_rng(0)
    counts = Counter(len(draw_assets(rng, library)) - 1 for _ in range(4000))
    assert [counts[n] / 4000 for n in range(2, 7)] == pytest.approx([0.05, 0.2, 0.5, 0.2, 0.05], abs=0.02)


def test_objects_do_not_interpenetrate(scenes):
    for scene in scenes:
        assert min(world_triangles(item)[..., 2].min() for item in scene.objects) > -0.005
        for first, second in itertools.combinations(map(world_pieces, scene.objects), 2):
            assert max(overlap(a, b) for a in first for b in second) < 0.003


def test_every_visible_surface_is_held_up_by_the_floor_or_the_base(scenes):
    for seed, scene in enumerate(scenes):
        shapes = [world_triangles(item) for item in scene.objects]
        held = [index for index, shape in enumerate(shapes) if shape[..., 2].min() < 0.01]
        for support in held:  # the list grows as it is walked
            for index, shape in enumerate(shapes):
                pair = (shape, shapes[support])
                if index not in held and (is_within(0.01, *pair) or is_within(0.01, *pair[::-1])):
                    held.append(index)
        assert sorted(held) == list(range(len(shapes))), f"something floats in scene {seed}"


def test_settled_objects_stay_where_they_are_when_let_go_again(scenes):
    for base, *placed in (scene.objects for scene in scenes):
        for before, after in zip(placed, settle(base, placed), strict=True):
            assert np.abs(after.corners - before.corners).max() < 0.005


def test_one_seed_gives_one_scene(scenes):
    assert scene_to_json(random_scene(3, AssetLibrary())) == scene_to_json(scenes[3])
    assert len({scene_to_json(scene) for scene in scenes}) == len(scenes)
    with pytest.raises(InputError, match="seed"):
        random_scene(-1)
