import json
import pickle

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from datasets_etcap.assets.asset import COLOURS
from datasets_etcap.assets.builtin import FAMILIES, builtin_asset
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.assets.primitive_asset import PrimitiveAsset
from datasets_etcap.errors import InputError

INSTANCES = (0, 1, 2, 3, 4, 5, 500_000, 999_999)


@pytest.fixture(scope="module", params=CATEGORIES)
def family(request):
    return [builtin_asset(request.param, instance) for instance in INSTANCES]


def test_there_is_a_family_for_each_category_and_no_other():
    assert set(FAMILIES) == set(CATEGORIES) and len(FAMILIES) == 57
    with pytest.raises(InputError, match="no category 'teapot'"):
        builtin_asset("teapot", 0)


def test_instances_stand_on_the_origin_at_their_category_size(family):
    for asset in family:
        category, (low, high) = CATEGORIES[asset.category], asset.bounds()
        x, y, z = high - low
        sides = {"width": [x], "longest": [x, y, z], "horizontal": [x, y], "horizontal_capped": [x, y, z / 2]}
        assert max(sides[category.measure]) == pytest.approx(category.size, rel=1e-3)
        np.testing.assert_allclose([*(low + high)[:2], low[2]], 0, atol=1e-6)


def test_instances_differ_in_shape_and_paint(family):
    # Grand and stage pianos have fixed proportions.
    assert len({asset.primitives for asset in family}) >= (4 if family[0].category == "piano" else 6)
    assert len({(asset.primitives, asset.paints) for asset in family}) == len(family)


def test_an_instance_is_always_the_same_and_its_record_is_exact(family):
    asset = family[0]
    text = json.dumps(asset.to_record(), separators=(",", ":"))
    assert len(text) < 1600
    afresh = builtin_asset.__wrapped__(asset.category, 0)
    for other in (PrimitiveAsset.from_record(json.loads(text)), afresh, pickle.loads(pickle.dumps(asset))):
        assert other == asset and other.appearance == asset.appearance
        assert np.array_equal(other.geometry().vertices, asset.geometry().vertices)


def test_meshes_are_light_closed_and_face_outwards(family):
    for asset in family:
        geometry = asset.geometry()
        a, b, c = geometry.vertices[geometry.faces.T].astype(np.float64)
        areas = np.cross(b - a, c - a)
        assert len(areas) <= 2000
        np.testing.assert_allclose(np.linalg.norm(geometry.normals, axis=1), 1, atol=1e-5)
        assert ((areas * geometry.normals[geometry.faces].sum(axis=1)).sum(axis=1) > 0).all()
        for surface in range(len(geometry.surfaces)):
            own = geometry.face_surfaces == surface
            assert np.abs(areas[own].sum(axis=0)).max() < 1e-4 * np.abs(areas[own]).sum()
            assert (areas[own] * a[own]).sum() > 0


def test_pieces_are_few_and_touch_the_floor_where_the_mesh_does(family):
    directions = np.random.default_rng(0).normal(size=(3, 100))
    directions /= np.linalg.norm(directions, axis=0)
    for asset in family[:4]:
        pieces, is_base = asset.convex_pieces(), CATEGORIES[asset.category].is_base
        assert len(pieces) <= (15 if is_base else 11) and max(map(len, pieces)) <= 64
        points = np.concatenate(pieces)
        gaps = (asset.geometry().vertices @ directions).max(axis=0) - (points @ directions).max(axis=0)
        assert gaps.min() > -1e-6 and gaps.max() < (0.02 if is_base else 0.01)
        assert points[:, 2].min() < 0.001


def test_one_colour_clearly_leads(family):
    for asset in family:
        shares = dict(asset.visible_colours())
        assert set(shares) <= set(COLOURS) and sum(shares.values()) == pytest.approx(1)
        main = shares.pop(asset.appearance.colour)
        assert main >= max(0.45, 1.5 * max(shares.values(), default=0))


@pytest.mark.parametrize(
    ("category", "part"),
    [
        ("mug", "handle"),
        ("guitar", "neck"),
        ("laptop", "screen"),
        ("laptop", "keys"),
        ("car", "wheels"),
        ("piano", "keys"),
    ],
)
def test_telling_parts_always_show(category, part):
    for instance in INSTANCES:
        assert part in [item.name for item in builtin_asset(category, instance).appearance.parts]


def mesh_height(asset, x, y):
    """Where a falling point meets the triangles."""
    a, b, c = asset.geometry().vertices[asset.geometry().faces.T].astype(np.float64)
    edges = np.stack([b - a, c - a], axis=2)
    level = np.abs(np.linalg.det(edges[:, :2])) > 1e-12
    weights = np.linalg.solve(edges[level, :2], ((x, y) - a[level, :2])[..., None])[..., 0]
    inside = (weights >= 0).all(axis=1) & (weights.sum(axis=1) <= 1)
    return (a[level, 2] + (edges[level, 2] * weights).sum(axis=1))[inside].max(initial=0)


def is_solid(asset, point):
    return any((ConvexHull(piece).equations @ (*point, 1) <= 0).all() for piece in asset.convex_pieces())


@pytest.mark.parametrize("category", ["bathtub", "sofa", "table", "bed", "cabinet", "file", "bowl"])
def test_things_land_on_the_surface_that_is_drawn(category):
    for instance in range(4):
        asset = builtin_asset(category, instance)
        x, y = asset.bounds()[1, :2] * (0.17, -0.03)
        z = mesh_height(asset, x, y)
        assert is_solid(asset, (x, y, z - 0.004))
        assert not any(is_solid(asset, (x, y, z + above)) for above in (0.012, 0.05, 0.2))


@pytest.mark.parametrize(("category", "height"), [("basket", 0.06), ("table", 0.1)])
def test_hollows_stay_open(category, height):
    for instance in range(4):
        asset = builtin_asset(category, instance)
        assert not is_solid(asset, (0.1, 0.01, height))


def test_there_is_room_between_a_bookshelf_s_boards():
    for instance in range(4):
        asset = builtin_asset("bookshelf", instance)
        top = asset.bounds()[1, 2]
        assert is_solid(asset, (0.4, 0, top - 0.015))
        assert not all(is_solid(asset, (x, 0, top - 0.2)) for x in (-0.4, 0.4)), "books fill one side at most"
