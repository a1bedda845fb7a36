"""One shape reads alike in every format, and the details of OBJ and PLY."""

import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings, strategies as st

from datasets_etcap.assets import load_mesh_asset
from datasets_etcap.assets.meshes.polygons import triangulate

from .gltf_writer import BLUE, RED, Gltf, png


def star(rng, count):
    """An outline that is mostly concave, and its area by the shoelace formula."""
    angles = (np.arange(count) + rng.uniform(0, 0.4, count)) * 2 * np.pi / count
    x, y = rng.uniform(0.02, 0.2, count) * (np.cos(angles), np.sin(angles))
    return np.stack([x, y], axis=1), (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


class Prism:
    """A star drawn upwards, as polygons and as triangles that meet in the middle of each cap."""

    def __init__(self, rng):
        count, self.height = int(rng.integers(5, 10)), rng.uniform(0.05, 0.3)
        outline, cap = star(rng, count)
        self.points = np.array([(*point, z) for z in (0, self.height) for point in [*outline, (0, 0)]])
        low, high = np.arange(count), np.arange(count) + count + 1
        sides = np.stack([low, np.roll(low, -1), np.roll(high, -1), high], axis=1)
        self.polygons = [low[::-1].tolist(), *sides.tolist(), high.tolist()]
        fans = [(count, b, a) for a, b, _, _ in sides] + [(2 * count + 1, d, c) for _, _, c, d in sides]
        self.triangles = np.concatenate([sides[:, :3], sides[:, [0, 2, 3]], fans])
        self.volume, self.size = cap * self.height, np.ptp(self.points, axis=0)
        self.area = 2 * cap + self.height * np.linalg.norm(outline - np.roll(outline, 1, 0), axis=1).sum()


def write_obj(path, prism, encoding, newline, backwards):
    path.with_suffix(".mtl").write_text("newmtl rougé #1\nKd 0.86 0.08 0.08\n", encoding, newline=newline)
    lines = ["mtllib a.mtl", "usemtl rougé #1", *(f"v {x} {y} {z}" for x, y, z in prism.points)]
    shift = -len(prism.points) if backwards else 1
    lines += ["f " + " ".join(str(index + shift) for index in face) for face in prism.polygons]
    path.write_text("\n".join(lines), encoding, newline=newline)


def write_ply(path, prism, form, newline, colour_faces):
    colour = [f"property uchar {name}" for name in ("red", "green", "blue")]
    header = ["ply", f"format {form} 1.0", "comment made by Zoë", f"element vertex {len(prism.points)}"]
    header += [f"property double {axis}" for axis in "xyz"] + colour * (not colour_faces)
    header += [f"element face {len(prism.polygons)}", "property list uchar int vertex_indices"]
    header += [*colour * colour_faces, "end_header", ""]
    rows = [("3d" + "3B" * (not colour_faces), (*p, *RED * (not colour_faces))) for p in prism.points]
    rows += [(f"B{len(f)}i" + "3B" * colour_faces, (len(f), *f, *RED * colour_faces)) for f in prism.polygons]
    if form == "ascii":
        body = newline.join(" ".join(map(str, row)) for _, row in rows).encode()
    else:
        body = b"".join(struct.pack((">" if "big" in form else "<") + kinds, *row) for kinds, row in rows)
    path.write_bytes(newline.join(header).encode() + body)


def write_stl(path, prism, form):
    mesh = trimesh.Trimesh(prism.points, prism.triangles)
    binary, text = mesh.export(file_type="stl"), mesh.export(file_type="stl_ascii")
    forms = {
        "padded": b"solid" + binary[5:] + bytes(7),
        "windows": text.upper().replace("\n", "\r\n").encode(),
    }
    path.write_bytes((forms | {"binary": binary, "text": text.encode()})[form])


def write_gltf(path, prism, rng, index_kind, padding, embedded):
    gltf = Gltf()
    turn = trimesh.transformations.random_quaternion(rng.random(3))
    scale = rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3)
    matrix = trimesh.transformations.quaternion_matrix(turn) @ np.diag([*scale, 1])
    points = trimesh.transform_points(prism.points[:, [0, 2, 1]] * (1, 1, -1), np.linalg.inv(matrix))
    faces = (prism.triangles if scale.prod() > 0 else prism.triangles[:, ::-1]).ravel()
    primitive = {
        "attributes": {"POSITION": gltf.accessor(points if index_kind else points[faces], padding=padding)}
    }
    primitive["material"] = gltf.add(
        "materials", pbrMetallicRoughness={"baseColorFactor": [0.7, 0.01, 0.01, 1]}
    )
    if index_kind:
        primitive["indices"] = gltf.accessor(faces, index_kind)
    moves = {"rotation": np.roll(turn, -1).tolist(), "scale": scale.tolist()}
    place = {"matrix": matrix.T.ravel().tolist()} if padding else moves
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive]), **place)])
    gltf.save(path, embedded)


@settings(max_examples=20)
@given(st.randoms(use_true_random=True))
def test_a_shape_reads_alike_in_every_format_and_encoding(tmp_path_factory, random):
    folder, rng = tmp_path_factory.mktemp("formats"), np.random.default_rng(random.getrandbits(32))
    prism, pick, either = Prism(rng), random.choice, (False, True)
    encoding, newline = pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), pick(["\n", "\r\n"])
    write_obj(folder / "a.obj", prism, encoding, newline, pick(either))
    ply_form = pick(["ascii", "binary_little_endian", "binary_big_endian"])
    write_ply(folder / "a.ply", prism, ply_form, newline, pick(either))
    write_stl(folder / "a.stl", prism, pick(["binary", "padded", "text", "windows"]))
    for name in ("a.glb", "a.gltf"):
        write_gltf(folder / name, prism, rng, pick([None, "u1", "u2", "u4"]), pick([0, 8]), pick(either))

    for suffix in (".obj", ".ply", ".stl", ".glb", ".gltf"):
        asset = load_mesh_asset(folder / f"a{suffix}", "ornament")
        mesh = trimesh.Trimesh(asset.geometry().vertices, asset.geometry().faces)
        assert (mesh.volume, mesh.area) == pytest.approx((prism.volume, prism.area), 1e-4), suffix
        assert mesh.extents == pytest.approx(prism.size, 1e-4), suffix
        assert asset.appearance.colour == ("grey" if suffix == ".stl" else "red"), suffix


@given(st.integers(0, 2**32 - 1), st.integers(4, 30))
def test_a_polygons_triangles_have_its_area_and_direction_in_any_plane(seed, count):
    rng = np.random.default_rng(seed)
    outline, area = star(rng, count)
    axes = trimesh.transformations.random_rotation_matrix(rng.random(3))[:3, :3]
    points = outline @ axes[:2]
    a, b, c = points[triangulate(points, np.array([count])).T]
    areas = np.cross(b - a, c - a) @ axes[2] / 2
    assert (areas.sum(), np.abs(areas).sum()) == pytest.approx((area, area))


TENT = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nvt 0.25 0.25\nusemtl a\nf 1/1 2/1 4/1\nf 2/1 3/1 4/1\nf 3/1 1/1 4/1\n"


def write_tent(folder, map_kd, rows, more="", library="a.mtl"):
    (folder / library).parent.mkdir(exist_ok=True)
    (folder / library).write_text(f"newmtl a\nKd 0 0.6 0\nmap_Kd {map_kd}\n")
    (folder / library).with_name("my skin.png").write_bytes(png(rows))
    (folder / "a.obj").write_text(f"mtllib {library}\n{TENT}{more}")
    return load_mesh_asset(folder / "a.obj", "ornament")


@pytest.mark.parametrize(
    "face", ["f 1 3 2", "f 1//1 3//1 2//1", "f 1/1 3 2/1", "vt -nan(ind) 0\nf 1/2 3/2 2/2"]
)
def test_a_face_without_coordinates_alone_takes_the_plain_colour(tmp_path, face):
    asset = write_tent(tmp_path, "my skin.png", [[RED]], face)
    geometry = asset.geometry()
    plain = [surface.rgb for surface in map(geometry.surfaces.__getitem__, geometry.face_surfaces)]
    assert (asset.appearance.colour, plain.count((0, 0.6, 0)), len(plain)) == ("red", 1, 4)


@pytest.mark.parametrize(
    "options",
    ["-o 0.5 0.5 0", "-s 3 3", "-bm 1 -s 2 1 1 -o .25 .5 -blendu off", "-clamp on -o 1 1 -imfchan r"],
)
def test_the_options_of_a_texture_move_it(tmp_path, options):
    assert (
        write_tent(tmp_path, f"{options} my skin.png", [[BLUE, RED], [BLUE, BLUE]]).appearance.colour == "red"
    )


def test_a_texture_lies_beside_its_material_file(tmp_path, caplog):
    (tmp_path / "my skin.png").write_bytes(png([[BLUE]]))
    assert write_tent(tmp_path, "my skin.png", [[RED]], library="paint/a.mtl").appearance.colour == "red"
    assert caplog.text == ""


def test_a_ply_may_name_a_texture(tmp_path):
    (tmp_path / "skin.png").write_bytes(png([[RED], [BLUE]]))
    header = "ply\nformat ascii 1.0\ncomment TextureFile skin.png\nelement vertex 3\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n"
    (tmp_path / "a.ply").write_text(header + "end_header\n0 0 0\n1 0 0\n0 1 1\n3 0 1 2 6 0 .8 1 .8 0 .9\n")
    assert load_mesh_asset(tmp_path / "a.ply", "mug").appearance.colour == "red"
