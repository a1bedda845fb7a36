"""Relations in scenes laid out by hand, where the right answer is plain."""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from datasets_etcap.annotation import annotate, scene_facts
from datasets_etcap.assets.asset import Appearance, Geometry, Surface
from datasets_etcap.assets.primitive_asset import PrimitiveAsset
from datasets_etcap.assets.primitives.primitive import APART, Paint, Primitive
from datasets_etcap.simulator import Scene, SceneObject


def boxes(category, *corners, at=(0, 0, 0), colour="red"):
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=pair) for pair in corners])
    vertices, faces = mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32)
    surfaces = (np.zeros(len(faces), np.int32), (Surface((1, 0, 0)),))
    geometry = Geometry(vertices, np.ones_like(vertices), vertices[:, :2], faces, *surfaces, closed=True)
    asset = SimpleNamespace(
        category=category,
        is_own_furniture=False,
        appearance=Appearance(colour),
        geometry=lambda: geometry,
        bounds=lambda: mesh.bounds,
    )
    return SceneObject(asset, at)


def cube(category, at, side=0.1, **looks):
    return boxes(category, [(-side / 2, -side / 2, 0), (side / 2, side / 2, side)], at=at, **looks)


TABLE = boxes("table", [(-0.6, -0.4, 0.65), (0.6, 0.4, 0.7)], [(-0.03, -0.03, 0), (0.03, 0.03, 0.65)])
BATHTUB = boxes(
    "bathtub",
    [(-0.6, -0.3, 0), (0.6, 0.3, 0.1)],
    *([(-0.6, y, 0), (0.6, y + 0.08, 0.5)] for y in (-0.3, 0.22)),
    *([(x, -0.3, 0), (x + 0.08, 0.3, 0.5)] for x in (-0.6, 0.52)),
    [(0.54, 0, 0.5), (0.58, 0.04, 0.8)],  # a tap
)


def between(scene, subject, target):
    return {word for a, word, b in scene_facts(scene)["relations"] if (a, b) == (subject, target)}


@pytest.mark.parametrize(
    ("base", "at", "to_base", "to_floor"),
    [
        (TABLE, (0.1, 0, 0.7), {"on", "above", "centre_of"}, set()),
        (TABLE, (0.33, 0, 0.7), {"on", "above"}, set()),
        (TABLE, (0, -0.35, 0.7), {"on", "above", "edge_of"}, set()),
        (TABLE, (0.2, 0, 0), {"under", "next_to", "near"}, {"on"}),
        (TABLE, (1.6, 0, 0), {"far_from"}, {"on"}),
        (BATHTUB, (0, 0, 0.1), {"in", "centre_of"}, set()),
        (BATHTUB, (0, 0.26, 0.5), {"on", "above", "edge_of"}, set()),
        (BATHTUB, (0, 0.45, 0), {"next_to", "near"}, {"on"}),
        (BATHTUB, (0, 0.75, 0), {"near"}, {"on"}),
        (BATHTUB, (0, 1.0, 0), set(), {"on"}),
    ],
)
def test_where_a_mug_is(base, at, to_base, to_floor):
    scene = Scene((base, cube("mug", at)))
    assert (between(scene, 1, 0), between(scene, 1, -1), between(scene, 0, -1)) == (to_base, to_floor, {"on"})


def test_a_plank_across_a_bathtub_is_on_it_though_lower_than_its_tap():
    plank = boxes("skateboard", [(-0.05, -0.35, 0), (0.05, 0.35, 0.02)], at=(0, 0, 0.5))
    assert between(Scene((BATHTUB, plank)), 1, 0) == {"on", "above"}


def test_a_pile_is_on_the_table_and_only_the_upper_is_on_the_lower():
    scene = Scene((TABLE, cube("mug", (0, 0, 1.0)), cube("printer", (0, 0, 0.7), 0.3)))
    assert between(scene, 1, 2) == {"on", "above"}
    assert between(scene, 2, 1) == {"under"}
    assert "on" in between(scene, 1, 0)


def test_the_floor_is_where_the_scene_says():
    scene = Scene((TABLE, cube("mug", (1.6, 0, 0.05))), floor_height=0.05)
    assert between(scene, 1, -1) == {"on"}


def paragraphs_of(scene, seeds=4):
    return [text for seed in range(seeds) for text in annotate(scene, np.random.default_rng(seed)).captions]


def test_an_object_that_no_viewpoint_shows_is_a_fact_but_is_never_mentioned():
    scene = Scene((cube("cabinet", (0, 0, 0), 0.8), cube("shoe", (0, 0, 0.8)), cube("knife", (0, 0, 0.2))))
    assert scene_facts(scene)["objects"][2]["category"] == "knife"
    assert all("shoe" in text and "knife" not in text for text in paragraphs_of(scene))


def test_a_part_that_faces_the_floor_is_not_mentioned():
    paints = (Paint("202020", "plastic"), Paint("2040e0", "glass"))
    body = Primitive("box", 0, "", APART, (400, 400, 40), (0, 0, 0))
    screen = Primitive("box", 1, "screen", APART, (240, 240, 20), (0, 0, 25))
    monitor = PrimitiveAsset("display", "display/0", paints, (body, screen), 0.01)
    face_up = SceneObject(monitor, (0, 0, 0.7))
    face_down = SceneObject(monitor, (0, 0, 0.745), (0, 1, 0, 0))
    assert any("screen" in text for text in paragraphs_of(Scene((TABLE, face_up))))
    assert not any("screen" in text for text in paragraphs_of(Scene((TABLE, face_down))))
