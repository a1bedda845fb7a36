"""The parts of glTF, each against the answer that its specification gives."""

from contextlib import suppress

import numpy as np
import pytest
import trimesh
from hypothesis import given, strategies as st

from datasets_etcap.assets import load_mesh_asset
from datasets_etcap.errors import InputError

from .gltf_writer import BLUE, RED, Gltf

BOX = trimesh.creation.box(bounds=[(0, 0, 0), (0.1, 0.1, 0.1)])
TOP = np.flatnonzero(BOX.vertices[:, 1] > 0)
CLAMP, MIRROR = 33071, 33648
WHITE, GREEN = (255, 255, 255), (20, 160, 30)


class Cube(Gltf):
    """0.1 m, and red if nothing is changed."""

    def __init__(self):
        super().__init__()
        self.attributes = {"POSITION": self.accessor(BOX.vertices)}
        self.pbr = {"baseColorFactor": [0.8, 0.01, 0.01, 1]}
        self.primitive = {
            "attributes": self.attributes,
            "indices": self.accessor(BOX.faces.ravel(), "u2"),
            "material": self.add("materials", pbrMetallicRoughness=self.pbr),
        }
        self.add("scenes", nodes=[self.add("nodes", mesh=self.add("meshes", primitives=[self.primitive]))])
        self.mesh, self.node = self.json["meshes"][0], self.json["nodes"][0]

    def paint(self, rows, uv, sampler=(), **use):
        self.attributes["TEXCOORD_0"] = self.accessor(np.broadcast_to(uv, (8, 2)))
        self.pbr.clear()
        self.pbr["baseColorTexture"] = {"index": self.texture(rows, **dict(sampler)), **use}


@pytest.fixture
def cube():
    return Cube()


@pytest.fixture
def read(tmp_path):
    return lambda gltf: load_mesh_asset(gltf.save(tmp_path / "a.glb"), "ornament")


def size(asset):
    return np.ptp(asset.bounds(), axis=0)


def test_specular_glossiness_gives_the_colour(cube, read):
    cube.paint([[RED]], (0.5, 0.5))
    model = {"diffuseTexture": cube.pbr.pop("baseColorTexture"), "glossinessFactor": 0.75}
    cube.json["materials"][0]["extensions"] = {"KHR_materials_pbrSpecularGlossiness": model}
    cube.json["extensionsRequired"] = ["KHR_materials_pbrSpecularGlossiness"]
    assert (read(cube).appearance.colour, read(cube).geometry().surfaces[0].roughness) == ("red", 0.25)
    model.pop("diffuseTexture")
    model["diffuseFactor"] = [0, 0, 0.2159, 1]  # linear, so 128 in sRGB
    assert read(cube).geometry().surfaces[0].rgb == pytest.approx((0, 0, 128 / 255), abs=0.003)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 4, 2, 3]), (6, [0, 1, 2, 3, 4])])
def test_strips_and_fans_keep_their_area_and_face_one_way(cube, read, mode, order):
    house = np.array([(0, 0, 0), (0.2, 0, 0), (0.2, 0.1, 0), (0.1, 0.2, 0), (0, 0.1, 0)])
    cube.mesh["primitives"] = [
        {"attributes": {"POSITION": cube.accessor(house[order])}, "mode": mode},
        {"attributes": {"POSITION": cube.accessor(house * 9)}, "mode": 3},  # a line
    ]
    geometry = read(cube).geometry()
    mesh = trimesh.Trimesh(geometry.vertices, geometry.faces)
    assert mesh.area == pytest.approx(0.03)
    assert mesh.face_normals == pytest.approx(np.tile((0, -1, 0), (3, 1)))


def test_a_texture_may_use_a_second_set_of_normalised_coordinates(cube, read):
    cube.paint([[BLUE, BLUE, RED, BLUE]], (0.1, 0.5), texCoord=1)
    for kind, largest in (("u1", 255), ("u2", 65535), ("i2", 32767)):
        cube.attributes["TEXCOORD_1"] = cube.accessor([(0.6 * largest, 0)] * 8, kind, normalized=True)
        assert read(cube).appearance.colour == "red"


@pytest.mark.parametrize(
    ("wrap", "at", "colour"),
    [(10497, 1.1, "blue"), (CLAMP, 1.1, "red"), (CLAMP, 1.0, "red"), (CLAMP, -0.4, "blue"), (CLAMP, 7.5, "red"),
     (MIRROR, 1.1, "red"), (MIRROR, -0.1, "blue"), (MIRROR, 2.1, "blue"), (MIRROR, 0.9, "red")],
)  # fmt: skip
def test_wrap_modes_along_either_axis(cube, read, wrap, at, colour):
    cube.paint([[BLUE, GREEN, RED]], (at, 0.5), {"wrapS": wrap})
    assert read(cube).appearance.colour == colour
    cube.paint([[BLUE], [GREEN], [RED]], (0.5, at), {"wrapT": wrap})
    assert read(cube).appearance.colour == colour


def test_a_clamped_texture_stays_in_place_on_a_face_that_runs_past_its_edges(cube, read):
    cube.paint(
        [[BLUE, RED] * 8], np.stack([BOX.vertices[:, 0] * 50 - 2, np.full(8, 0.5)], 1), {"wrapS": CLAMP}
    )
    geometry = read(cube).geometry()
    assert trimesh.Trimesh(geometry.vertices, geometry.faces).volume == pytest.approx(0.001)
    x, u = (values[geometry.faces, 0].mean(axis=1) for values in (geometry.vertices, geometry.uv))
    assert u == pytest.approx(((x + 0.05) * 50 - 2).clip(0, 1), abs=0.01)


@pytest.mark.parametrize(
    ("uv", "transform"),
    [
        ((0.2, 0.2), {"offset": [0, 0.5]}),
        ((0.8, 0.25), {"scale": [0.25, 3]}),
        # The extension's own example, which shows the lower left quarter.
        ((0.5, 0.5), {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}),
    ],
)
def test_texture_transforms(cube, read, uv, transform):
    cube.paint([[BLUE, BLUE], [RED, BLUE]], uv, extensions={"KHR_texture_transform": transform})
    assert read(cube).appearance.colour == "red"


def test_vertex_colours_multiply_the_texture_and_the_factor(cube, read):
    cube.paint([[(255, 255, 0)]], (0.5, 0.5))
    cube.attributes["COLOR_0"] = cube.accessor([(65535, 0, 65535, 65535)] * 8, "u2", normalized=True)
    assert read(cube).appearance.colour == "red"
    cube.pbr.pop("baseColorTexture")
    cube.pbr["baseColorFactor"] = [0, 1, 1, 1]
    assert read(cube).appearance.colour == "blue"


def test_sparse_values_replace_those_of_their_accessor(cube, read):
    cube.sparse(cube.attributes["POSITION"], TOP, BOX.vertices[TOP] * (1, 3, 1))
    assert size(read(cube)) == pytest.approx((0.1, 0.1, 0.3))


def test_default_morph_weights_apply_and_a_nodes_win(cube, read):
    target = cube.add("accessors", componentType=5126, count=8, type="VEC3")
    cube.sparse(target, TOP, [(0, 0.2, 0)] * 4)
    cube.primitive["targets"] = [{"POSITION": target}]
    assert size(read(cube))[2] == pytest.approx(0.1)
    cube.mesh["weights"] = [0.5]
    assert size(read(cube))[2] == pytest.approx(0.2)
    cube.node["weights"] = [1]
    assert size(read(cube))[2] == pytest.approx(0.3)


def test_joints_alone_place_a_skinned_mesh(cube, read):
    hand = cube.add("nodes", translation=[0, 0.3, 0])
    arm = cube.add("nodes", translation=[0, 0.2, 0], children=[hand])
    unbind = [trimesh.transformations.translation_matrix((0, -y, 0)).T.ravel() for y in (0.2, 0.1)]
    cube.node.update(skin=cube.add("skins", joints=[arm, hand], inverseBindMatrices=cube.accessor(unbind)))
    cube.node["scale"] = [5, 5, 5]
    cube.attributes["JOINTS_0"] = cube.accessor([(0, 1, 0, 0)] * 8, "u1")
    weights = [(0.5, 0.5, 0, 0) if row in TOP else (1, 0, 0, 0) for row in range(8)]
    cube.attributes["WEIGHTS_0"] = cube.accessor(weights)
    assert size(read(cube)) == pytest.approx((0.1, 0.1, 0.1 + 0.4 / 2))


def test_instances_lie_within_their_node_and_a_mirrored_one_faces_outwards(cube, read):
    moves = {"TRANSLATION": [(0, 0, 0), (0, 0.3, 0)], "SCALE": [(1, 1, 1), (1, -1, 1)]}
    attributes = {name: cube.accessor(values) for name, values in moves.items()}
    cube.node.update(scale=[1, 2, 1], extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    asset = read(cube)
    assert size(asset) == pytest.approx((0.1, 0.1, 0.6))
    assert trimesh.Trimesh(asset.geometry().vertices, asset.geometry().faces).volume == pytest.approx(0.004)


@pytest.mark.parametrize("by", ["factor", "texture", "vertices"])
@pytest.mark.parametrize(("mode", "width"), [("BLEND", 0.1), ("MASK", 0.1), ("OPAQUE", 1.0)])
def test_what_is_wholly_transparent_is_left_out(cube, read, by, mode, width):
    attributes = {"POSITION": cube.accessor(BOX.vertices * 10), "TEXCOORD_0": cube.accessor(np.zeros((8, 2)))}
    attributes["COLOR_0"] = cube.accessor([(1, 1, 1, by != "vertices")] * 8)
    pbr = {
        "baseColorFactor": [1, 1, 1, int(by != "factor")],
        "baseColorTexture": {"index": cube.texture([[(*WHITE, 255 * (by != "texture"))]])},
    }
    material = cube.add("materials", alphaMode=mode, pbrMetallicRoughness=pbr)
    cube.mesh["primitives"].append(cube.primitive | {"attributes": attributes, "material": material})
    assert size(read(cube))[0] == pytest.approx(width)


def test_only_the_default_scenes_visible_nodes_show(cube, read):
    hidden = {"KHR_node_visibility": {"visible": False}}
    nodes = [cube.add("nodes", mesh=0, scale=[side] * 3, extensions=e) for side, e in ((2, {}), (9, hidden))]
    cube.json["scene"] = cube.add("scenes", nodes=nodes)
    cube.node["translation"] = [1, 0, 0]
    assert size(read(cube)) == pytest.approx((0.2, 0.2, 0.2))


@pytest.mark.parametrize("name", ["KHR_texture_basisu", "KHR_draco_mesh_compression", "ACME_new_thing"])
def test_a_required_extension_that_is_lacking_is_named(cube, read, name):
    cube.json["extensionsUsed"] = [name]
    assert read(cube).appearance.colour == "red"
    cube.json["extensionsRequired"] = [name]
    with pytest.raises(InputError, match=rf"a\.glb: .*{name}"):
        read(cube)


def test_a_missing_buffer_is_named(cube, tmp_path):
    path = cube.save(tmp_path / "a.gltf", embedded=False)
    (tmp_path / "the data.bin").unlink()
    with pytest.raises(InputError, match=r"a\.gltf: its buffer 'the data\.bin' is missing"):
        load_mesh_asset(path, "mug")


def places_in(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places_in(child)


@given(st.randoms(use_true_random=True))
def test_any_damage_gives_a_sound_mesh_or_an_input_error(tmp_path_factory, random):
    cube = Cube()
    cube.paint([[RED]], (1.5, 0.5), {"wrapS": CLAMP})
    cube.node.update(rotation=[0, 0, 0, 1], children=[0])
    owner, key = random.choice(list(places_in(cube.json)))
    owner[key] = random.choice([None, -1, 0, 3, 10**12, float("nan"), "x", [], {}])
    with suppress(InputError):
        geometry = load_mesh_asset(cube.save(tmp_path_factory.mktemp("m") / "a.glb"), "mug").geometry()
        assert np.isfinite(geometry.vertices).all() and np.isfinite(geometry.uv).all()
