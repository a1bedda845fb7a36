"""Reading one OBJ or GLB file."""

import io
import json
import struct
from contextlib import suppress

import numpy as np
import pytest
import trimesh
from hypothesis import given, strategies as st
from PIL import Image
from scipy.spatial import Delaunay

from datasets_etcap.assets.mesh_asset import load_mesh_asset
from datasets_etcap.assets.meshes import containers, hulls, model_files, triangles
from datasets_etcap.errors import InputError

# A pyramid, 0.4 wide, 0.2 deep and 0.3 high, away from the origin.
PYRAMID = """mtllib model.mtl
v 1 1 1
v 1.4 1 1
v 1.4 1.2 1
v 1 1.2 1
v 1.2 1.1 1.3
vt 0.5 0.9
usemtl paint
f 4/1 3/1 2/1 1/1
f 1/1 2/1 5/1
f 2/1 3/1 5/1
f 3/1 4/1 5/1
f 4/1 1/1 5/1
"""
RED, GREEN, BLUE = (220, 20, 20), (20, 160, 30), (20, 40, 220)


def two_colours(top=RED, bottom=BLUE):
    return Image.fromarray(np.repeat(np.array([[top] * 8, [bottom] * 8], dtype=np.uint8), 4, axis=0))


def write_model(folder, obj=PYRAMID, texture_name="skin.png"):
    """Red where its texture is found and read the right way up, and green where it is not found."""
    folder.mkdir(exist_ok=True)
    (folder / "model.obj").write_bytes(obj if isinstance(obj, bytes) else obj.encode())
    (folder / "model.mtl").write_text(f"newmtl paint\nKd 0.1 0.6 0.1\nmap_Kd {texture_name}\n")
    two_colours().save(folder / "skin.png")
    return folder / "model.obj"


def extents(asset):
    return np.ptp(asset.bounds(), axis=0)


def painted(mesh, rgb):
    mesh.visual.vertex_colors = (*rgb, 255)
    return mesh


def edited_glb(content, edit):
    length = struct.unpack_from("<I", content, 12)[0]
    header = json.loads(content[20 : 20 + length])
    edit(header)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + content[20 + length :]
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


@pytest.mark.parametrize(
    ("category", "up", "expected"),
    [
        ("ornament", None, (0.4, 0.2, 0.3)),
        ("ornament", "y", (0.4, 0.3, 0.2)),
        ("mug", None, (0.1, 0.05, 0.075)),
        ("bed", "x", (2.0, 4 / 3, 8 / 3)),
        ("guitar", "x", (0.75, 0.5, 1.0)),
        ("Couches", None, (1.5, 0.75, 1.125)),
    ],
)
def test_a_mesh_stands_on_the_origin_at_its_categorys_size(tmp_path, category, up, expected):
    width, depth, height = np.array(expected) * min(1, 2.5 / max(expected))
    bounds = load_mesh_asset(write_model(tmp_path), category, up=up).bounds()
    assert bounds == pytest.approx(
        np.array([[-width / 2, -depth / 2, 0], [width / 2, depth / 2, height]]), 1e-5
    )


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 180, 250])
@pytest.mark.parametrize("depth", [0, 0.02, 0.5])
def test_a_meshs_size_does_not_depend_on_which_way_it_faces(tmp_path, degrees, depth):
    turn = trimesh.transformations.rotation_matrix(np.radians(degrees), (0, 0, 1))
    trimesh.creation.box((0.8, depth, 0.6), turn).export(tmp_path / "screen.obj")
    assert extents(load_mesh_asset(tmp_path / "screen.obj", "display"))[2] == pytest.approx(0.3, 1e-4)


def test_a_bookshelf_is_capped_at_two_metres(tmp_path):
    trimesh.creation.box((1, 0.5, 4)).export(tmp_path / "tall.obj")
    assert extents(load_mesh_asset(tmp_path / "tall.obj", "bookshelf")) == pytest.approx((0.5, 0.25, 2))


def test_an_unknown_category_in_other_units_asks_for_the_unit(tmp_path):
    trimesh.creation.box((120, 50, 30)).export(tmp_path / "part.obj")
    with pytest.raises(InputError, match=r'part\.obj: is 120 m long.*"unit"'):
        load_mesh_asset(tmp_path / "part.obj", "widget")
    assert extents(load_mesh_asset(tmp_path / "part.obj", "widget", unit=0.001))[0] == pytest.approx(0.12)


@pytest.mark.parametrize(
    "obj",
    [
        PYRAMID.replace("\n", "\r\n").encode("utf-8-sig"),
        PYRAMID.replace("\n", "\r"),
        PYRAMID.encode("utf-16"),
        ("# modèle, sans mtllib\n" + PYRAMID).encode("latin-1"),
        PYRAMID.replace(" ", "\t").replace("\n", " \n  "),
        PYRAMID.replace("\nf 1/1 2/1 5/1", "\ng side\ns 1\nf 1/1 \\\n2/1 5/1 # a side\nl 1 2").rstrip(),
        PYRAMID.replace("/1", "/1/1").replace("vt", "vn 0 0 0\nvt"),
        PYRAMID.replace("5/1", "-1/-1") + "v 9 9 9\nvt 0.5 0.1\n",
        PYRAMID.replace("model.mtl", "renamed long ago.mtl"),
        PYRAMID + "f 5/1 2/1 1/1\nf 1/1 1/1 2/1\n",
    ],
    ids=["windows", "cr", "utf16", "latin1", "tabs", "extras", "normals", "negative", "renamed", "repeats"],
)
def test_files_as_exporters_write_them_read_like_a_clean_one(tmp_path, obj, caplog):
    asset = load_mesh_asset(write_model(tmp_path, obj), "ornament")
    mesh = trimesh.Trimesh(asset.geometry().vertices, asset.geometry().faces)
    assert (len(mesh.faces), asset.appearance.colour, caplog.text) == (6, "red", "")
    assert mesh.volume == pytest.approx(0.4 * 0.2 * 0.3 / 3, 1e-4)


@pytest.mark.parametrize(
    "name", ["SKIN.PNG", r"C:\Users\me\skin.png", "-s 1 1 1 -clamp on skin.png", '"skin.png"']
)
def test_a_texture_is_found_however_it_is_named(tmp_path, name):
    assert load_mesh_asset(write_model(tmp_path, texture_name=name), "mug").appearance.colour == "red"


@pytest.mark.parametrize("name", ["absent.png", "text.png", "../private.png", "{outside}", "link.png"])
def test_a_texture_that_is_missing_damaged_or_outside_gets_a_named_warning(tmp_path, name, caplog):
    two_colours().save(tmp_path / "private.png")
    name = name.format(outside=tmp_path / "private.png")
    path = write_model(tmp_path / "model", texture_name=name)
    (path.parent / "text.png").write_text("no picture")
    (path.parent / "link.png").symlink_to(tmp_path / "private.png")
    assert load_mesh_asset(path, "mug").appearance.colour == "green"
    [warning] = caplog.messages
    assert str(path) in warning
    assert name in warning


def test_an_empty_material_file_gets_a_named_warning(tmp_path, caplog):
    path = write_model(tmp_path)
    (tmp_path / "model.mtl").write_bytes(b"")
    assert load_mesh_asset(path, "mug").appearance.colour == "grey"
    assert "'model.mtl' defines no material" in caplog.text


def test_each_material_keeps_its_own_faces(tmp_path):
    path = write_model(tmp_path, PYRAMID.replace("f 1/1", "usemtl roof tiles\nf 1/1"))
    (tmp_path / "model.mtl").write_text("newmtl paint\nKd 1 0 0\nnewmtl roof tiles\nKd 0 0 1\n")
    geometry = load_mesh_asset(path, "ornament").geometry()
    for face, surface in zip(geometry.faces, geometry.face_surfaces, strict=True):
        is_floor = geometry.vertices[face, 2].max() == 0
        assert geometry.surfaces[surface].rgb == ((1, 0, 0) if is_floor else (0, 0, 1))


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_the_colour_is_that_of_the_outside(tmp_path, suffix):
    hidden = [painted(trimesh.creation.box((side,) * 3), BLUE) for side in (0.16, 0.15, 0.14)]
    shell = painted(trimesh.creation.box((0.2,) * 3), GREEN)
    trimesh.util.concatenate([shell, *hidden]).export(tmp_path / f"nest{suffix}")
    assert load_mesh_asset(tmp_path / f"nest{suffix}", "ornament").appearance.colour == "green"


@pytest.fixture
def textured_glb():
    cone = trimesh.creation.cone(0.1, 0.3)
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=two_colours())
    cone.visual = trimesh.visual.TextureVisuals(np.tile((0.5, 0.9), (len(cone.vertices), 1)), material)
    scene = trimesh.Scene()
    scene.add_geometry(cone, transform=trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0)))
    return scene.export(file_type="glb")


def test_a_glb_is_y_up_with_its_node_transforms_and_texture(tmp_path, textured_glb):
    (tmp_path / "cone.glb").write_bytes(textured_glb)
    asset = load_mesh_asset(tmp_path / "cone.glb", "ornament")
    vertices = asset.geometry().vertices
    assert vertices[vertices[:, 2].argmax()] == pytest.approx((0, 0, 0.3), abs=1e-6)
    assert asset.appearance.colour == "red"


def test_a_glb_reads_no_picture_from_outside_its_folder(tmp_path, textured_glb, caplog):
    two_colours().save(tmp_path / "private.png")
    (tmp_path / "model").mkdir()
    content = edited_glb(textured_glb, lambda header: header.update(images=[{"uri": "../private.png"}]))
    (tmp_path / "model/cone.glb").write_bytes(content)
    assert load_mesh_asset(tmp_path / "model/cone.glb", "ornament").appearance.colour == "white"
    assert "'../private.png' lies outside" in caplog.text


def test_normals_are_smooth_along_a_cylinder_and_hard_at_its_rims(tmp_path):
    trimesh.creation.cylinder(0.1, 0.2, sections=24).export(tmp_path / "tin.obj")
    geometry = load_mesh_asset(tmp_path / "tin.obj", "ornament").geometry()
    is_side = np.abs(geometry.normals[:, 2]) < 0.5
    assert is_side.sum() == 48
    assert geometry.normals[is_side, :2] == pytest.approx(geometry.vertices[is_side, :2] / 0.1, abs=0.05)
    assert geometry.normals[~is_side, 2] == pytest.approx(np.sign(geometry.vertices[~is_side, 2] - 0.1))


def test_a_dense_mesh_is_simplified_without_cracks_or_sliding_textures(tmp_path, monkeypatch):
    monkeypatch.setattr(triangles, "KEPT_TRIANGLES", 1000)
    sphere = trimesh.creation.icosphere(4, radius=0.1)
    is_east = sphere.triangles_center[:, 0] > 0  # the two halves lie apart in the texture
    uv = sphere.triangles[..., 1:] + np.where(is_east, 0.25, 0.75)[:, None, None]
    lines = [f"v {x} {y} {z}" for x, y, z in sphere.vertices] + [f"vt {u} {v}" for u, v in uv.reshape(-1, 2)]
    lines += [
        f"f {a}/{3 * i + 1} {b}/{3 * i + 2} {c}/{3 * i + 3}" for i, (a, b, c) in enumerate(sphere.faces + 1)
    ]
    path = write_model(tmp_path, "mtllib model.mtl\nusemtl paint\n" + "\n".join(lines))
    geometry = load_mesh_asset(path, "ball").geometry()
    simplified = trimesh.Trimesh(geometry.vertices, geometry.faces)
    assert len(geometry.faces) <= 1000 < len(sphere.faces)
    assert simplified.is_watertight
    assert simplified.volume == pytest.approx(sphere.volume, rel=0.03)
    offsets = (geometry.uv - (geometry.vertices[:, 1:] - (0, 0.1)))[geometry.faces]
    assert np.abs(offsets - 0.5) == pytest.approx(0.25, abs=1e-5)
    assert np.ptp(offsets, axis=1).max() < 1e-5


def test_hulls_follow_a_hollow_and_are_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("ETCAP_CACHE", str(tmp_path / "cache"))
    seat = trimesh.creation.box(bounds=[(-0.2, -0.2, 0), (0.2, 0.2, 0.1)])
    back = trimesh.creation.box(bounds=[(-0.2, 0.1, 0.1), (0.2, 0.2, 0.4)])
    trimesh.util.concatenate([seat, back]).export(tmp_path / "seat.obj")
    pieces = load_mesh_asset(tmp_path / "seat.obj", "seat").convex_pieces()
    inside = np.any(
        [Delaunay(p).find_simplex([(0, -0.1, 0.05), (0, 0.15, 0.3), (0, 0, 0.15)]) >= 0 for p in pieces], 0
    )
    assert inside.tolist() == [True, True, False]

    monkeypatch.setattr(hulls, "_decompose", lambda *_: [np.full((4, 3), 0.1)])
    assert np.array_equal(load_mesh_asset(tmp_path / "seat.obj", "seat").convex_pieces()[-1], pieces[-1])
    [cached] = (tmp_path / "cache/hulls").iterdir()
    cached.write_text("[[")
    assert len(load_mesh_asset(tmp_path / "seat.obj", "seat").convex_pieces()) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"", "holds no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "holds no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "holds no triangles"),
        ("a.obj", bytes(range(256)), "holds no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "refers to a vertex"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 nan\nf 1 2 3\n", "not three finite numbers"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 x\nf 1 2 3\n", "not a readable mesh"),
        ("a.glb", b"", "is empty"),
        ("a.glb", b"version https://git-lfs", "is not a GLB file"),
        ("a.glb", trimesh.creation.box().export(file_type="glb")[:-40], "is cut short"),
        ("a.gltf", b"{", "not a readable mesh"),
        ("a.stl", b"", "holds no triangles"),
        ("a.stl", b"solid", "is cut short"),
        ("a.stl", trimesh.creation.box().export(file_type="stl")[:-40], "is cut short"),
        ("a.ply", b"solid", "is not a PLY file"),
        ("a.ply", trimesh.creation.box().export(file_type="ply")[:-5], "is cut short"),
        ("a.ply", trimesh.PointCloud(np.eye(3)).export(file_type="ply"), "point cloud"),
        ("a.fbx", b"Kaydara", "only OBJ, GLB, glTF, PLY and STL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_mesh_gets_one_line_with_its_name_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as caught:
        load_mesh_asset(tmp_path / name, "mug")
    assert str(caught.value).startswith(str(tmp_path / name))
    assert "\n" not in str(caught.value)


@given(st.data())
def test_any_damage_gives_a_sound_mesh_or_an_input_error(tmp_path_factory, data):
    words = PYRAMID.replace("\n", " \n ").split(" ")
    for _ in range(2):
        place = data.draw(st.integers(0, len(words) - 1))
        words[place] = data.draw(
            st.sampled_from(["", "0", "-7", "1e99", "inf", "f", "v", "\n", "/", "2//", "x"])
        )
    with suppress(InputError):
        geometry = load_mesh_asset(
            write_model(tmp_path_factory.mktemp("m"), " ".join(words)), "mug"
        ).geometry()
        assert np.isfinite(geometry.vertices).all()
        assert np.linalg.norm(geometry.normals, axis=1) == pytest.approx(1, abs=1e-4)


def test_size_limits_are_stated_and_checked_before_parsing(tmp_path, textured_glb, monkeypatch, caplog):
    with (tmp_path / "huge.obj").open("wb") as stream:
        stream.truncate(containers.MAX_FILE_BYTES + 2**20)
    with pytest.raises(InputError, match=r"huge\.obj: is 129 MB, over the limit of 128 MB"):
        load_mesh_asset(tmp_path / "huge.obj", "mug")

    many = edited_glb(textured_glb, lambda header: header["nodes"].extend([{"mesh": 0}] * 40_000))
    (tmp_path / "many.glb").write_bytes(many)
    with pytest.raises(InputError, match=r"many\.glb: has 2,560,064 triangles, over the limit of 1,000,000"):
        load_mesh_asset(tmp_path / "many.glb", "mug")

    monkeypatch.setattr(model_files, "MAX_TEXTURE_PIXELS", 63)
    assert load_mesh_asset(write_model(tmp_path), "mug").appearance.colour == "green"
    assert "'skin.png' cannot be read (it has over 63 pixels)" in caplog.text
    monkeypatch.setattr(model_files, "MAX_TRIANGLES", 4)
    with pytest.raises(InputError, match=r"model\.obj: has 5 triangles, over the limit of 4"):
        load_mesh_asset(tmp_path / "model.obj", "mug")


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK", "I;16"])
def test_a_texture_of_any_colour_mode_is_read(tmp_path, mode):
    path = write_model(tmp_path)
    dark = Image.new("I;16", (4, 4), 5000) if mode == "I;16" else Image.new("RGB", (4, 4)).convert(mode)
    dark.save(stream := io.BytesIO(), "JPEG" if mode == "CMYK" else "PNG")
    (tmp_path / "skin.png").write_bytes(stream.getvalue())
    assert load_mesh_asset(path, "mug").appearance.colour == "black"
