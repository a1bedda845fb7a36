import copy
import hashlib
import json
import math

import numpy as np
import pytest
import trimesh
from hypothesis import given, strategies as st

from datasets_etcap.assets.asset import Part
from datasets_etcap.assets.primitive_asset import PrimitiveAsset
from datasets_etcap.assets.primitives.shapes import SHAPES
from datasets_etcap.assets.primitives.textures import PATTERNS, texture
from datasets_etcap.errors import InputError

RED, BLUE = ["d42222", "plastic"], ["2040d0", "wood"]


def record(*primitives, paints=(RED, BLUE)):
    """With this scale, a stored number is a millimetre."""
    head = {"kind": "primitives", "category": "thing", "id": "thing/0", "scale": 0.01}
    return head | {"paints": list(paints), "primitives": list(primitives)}


def solid(shape, dimensions, **options):
    asset = PrimitiveAsset.from_record(record([shape, 0, "", 1, dimensions, [0, 0, 0], options]))
    return trimesh.Trimesh(asset.geometry().vertices, asset.geometry().faces)


@pytest.mark.parametrize(
    ("shape", "dimensions", "volume", "tolerance"),
    [
        ("box", [200, 300, 400], 0.024, 1e-5),
        ("box", [600, 600, 300, 0, 500, 500], 0.1 * (0.36 + 0.18 + 0.09), 1e-5),
        (
            "box",
            [400, 400, 400, 50],
            0.027 + 6 * 0.09 * 0.05 + 0.9 * math.pi * 0.05**2 + 4.19 * 0.05**3,
            0.02,
        ),
        ("cylinder", [400, 500, 400], math.pi * 0.16 * 0.5, 0.02),
        ("cylinder", [400, 600, 0], math.pi * 0.16 * 0.2, 0.02),
        ("ellipsoid", [200, 300, 400], 4 / 3 * math.pi * 0.024, 0.07),
        ("lathe", [500, 20, 400, 0, 400, 500, 300, 500, 300, 100], math.pi * (0.08 - 0.036) / 2, 0.02),
        ("prism", [100, 0, 0, 0, 300, 100, 300, 100, 100, 400, 100, 400, 0], 0.006, 1e-5),
        ("tube", [50, 50, 0, 0, 0, 300, 0, 400], math.pi * 0.0025 * 0.5, 0.11),
        ("arc", [50, 50, 400, 400, 0, 1800], math.pi**2 * 0.0025 * 0.4, 0.12),
        ("loft", [20, 0, 100, 0, 200, 500, 100, 0, 200], math.pi * 0.01 * 0.5, 0.05),
    ],
)
def test_shapes_are_watertight_with_the_volume_of_their_formula(shape, dimensions, volume, tolerance):
    mesh = solid(shape, dimensions)
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert mesh.volume == pytest.approx(volume, rel=tolerance)


@given(st.lists(st.integers(100, 900), min_size=4, max_size=14))
def test_a_concave_outline_is_filled_exactly(radii):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    x, y = np.round([radii * np.cos(angles), radii * np.sin(angles)]).astype(int)
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2e6
    mesh = solid("prism", [100, *np.column_stack([x, y]).ravel().tolist()])
    assert mesh.area_faces[np.abs(mesh.face_normals[:, 2]) > 0.5].sum() == pytest.approx(2 * area, rel=1e-4)


def test_copies_multiply_the_volume_and_stay_outside_out():
    options = {"rows": [3, 0, 0, 200], "ring": [3, 2], "mirror": [2]}
    geometry = PrimitiveAsset.from_record(
        record(["box", 0, "", -1, [100] * 3, [500, 0, 900], options])
    ).geometry()
    assert trimesh.Trimesh(geometry.vertices, geometry.faces).volume == pytest.approx(18 * 0.001, rel=1e-5)


def test_a_cylinder_is_smooth_around_and_hard_at_its_rims():
    geometry = PrimitiveAsset.from_record(
        record(["cylinder", 0, "", 1, [400, 500, 400], [0, 0, 0]])
    ).geometry()
    wall = np.abs(geometry.normals[:, 2]) < 0.5
    np.testing.assert_allclose(geometry.normals[wall], geometry.vertices[wall] * (2.5, 2.5, 0), atol=1e-5)
    np.testing.assert_allclose(geometry.normals[~wall, :2], 0, atol=1e-6)


def test_words_come_from_what_shows():
    hidden_core = ["box", 1, "core", 0, [380, 380, 380], [0, 0, 10], {"rows": [5, 1, 0, 0]}]
    knobs = ["box", 1, "knobs", 0, [80, 80, 50], [100, 0, 400], {"mirror": [0]}]
    asset = PrimitiveAsset.from_record(
        record(["box", 0, "shell", 1, [400] * 3, [0, 0, 0]], hidden_core, knobs)
    )
    assert (asset.appearance.colour, asset.appearance.material) == ("red", "plastic")
    assert asset.appearance.parts == (Part("knobs", "blue", plural=True), Part("shell", "red"))


def test_version_1_still_gives_the_same_triangles_and_textures(repo_root):
    """If this fails, stored scenes would look different: that takes a new format version."""
    golden = json.loads((repo_root / "tests/fixtures/primitives_v1.json").read_text())
    assert {row[0] for row in golden["record"]["primitives"]} == set(SHAPES)
    geometry = PrimitiveAsset.from_record(golden["record"]).geometry()
    assert hashlib.sha256(geometry.faces.astype("<i4").tobytes()).hexdigest() == golden["faces"]
    for name, expected in golden["moments"].items():
        values = getattr(geometry, name).astype(np.float64)
        np.testing.assert_allclose(np.cos(np.arange(len(values))) @ values, expected, atol=1e-4)
    digests = {
        name: hashlib.sha256(texture(name, "3a7bd0", 7).tobytes()).hexdigest()[:16] for name in PATTERNS
    }
    assert digests == golden["textures"]


BOX = ["box", 0, "", 1, [100, 100, 100], [0, 0, 0]]


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        ({"kind": "primitives"}, "has no 'primitives'"),
        (record(), "between 1 and 200"),
        (record(*[BOX] * 201), "between 1 and 200"),
        (record(["blob", *BOX[1:]]), "unknown shape 'blob'"),
        (record(BOX, paints=[["red", "wood"]]), "unknown paint"),
        (record(["box", 2, *BOX[2:]]), "malformed box"),
        (record([*BOX[:4], [100, float("nan"), 100], BOX[5]]), "whole numbers"),
        (record([*BOX, {"rows": [1000, 1, 0, 0, 1000, 0, 1, 0]}]), "more than 400 copies"),
        (record(["ellipsoid", 0, "", 1, [500] * 3, BOX[5], {"rows": [400, 9, 0, 0]}]), "50,000 triangles"),
        (record([*BOX[:3], 0, *BOX[4:]]), "none of its primitives is solid"),
        (record([*BOX[:4], [100, 100, 0], BOX[5]]), "sides must be above 0"),
        (record(BOX) | {"scale": float("nan")}, "sides must be above 0"),
    ],
)
def test_a_damaged_record_is_refused_with_its_cause(damaged, cause):
    with pytest.raises(InputError, match=cause):
        PrimitiveAsset.from_record(damaged)


def test_no_single_wrong_value_gets_past_as_another_error(repo_root):
    def places(node, path=()):
        for key in node if isinstance(node, dict) else range(min(len(node), 8)):
            yield (*path, key)
            if isinstance(node[key], dict | list):
                yield from places(node[key], (*path, key))

    whole = json.loads((repo_root / "tests/fixtures/primitives_v1.json").read_text())["record"]
    refusals = 0
    for primitive in whole["primitives"]:
        clean = whole | {"primitives": [primitive]}
        for *parents, last in places(
            clean if primitive is whole["primitives"][0] else {"primitives": [primitive]}
        ):
            for wrong in (None, 0, -3, "x", []):
                node = damaged = copy.deepcopy(clean)
                for key in parents:
                    node = node[key]
                node[last] = wrong
                try:
                    asset = PrimitiveAsset.from_record(damaged)
                    assert asset.appearance.colour and asset.convex_pieces()
                    assert np.isfinite(asset.geometry().normals).all()
                except InputError as error:
                    assert "\n" not in str(error)
                    refusals += 1
    assert refusals > 500
