import numpy as np
import pytest
import trimesh
from PIL import Image

from datasets_etcap.assets import AssetLibrary
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import scene_from_json, scene_to_json
from spaces_demo import uploads
from spaces_demo.scenes import composed_scene


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ETCAP_CACHE", str(tmp_path / "cache"))


def refusal(path, tmp_path):
    with pytest.raises(InputError) as raised:
        uploads.keep_model(path, tmp_path / "visit")
    message = str(raised.value)
    assert message.startswith(f"{path.name}: ") and str(tmp_path) not in message and "\n" not in message
    return message


def textured_box(side):
    mesh = trimesh.creation.box()
    mesh.visual = trimesh.visual.TextureVisuals(
        np.zeros((8, 2)), image=Image.new("RGB", (side, side), "blue")
    )
    return mesh


def test_a_model_stands_upright_at_its_categorys_size(write_glb, tmp_path):
    model = uploads.keep_model(write_glb(), tmp_path / "visit")
    for category, extents in (("mug", (0.1, 0.1, 0.2)), (uploads.OTHER_CATEGORY, (0.15, 0.15, 0.3))):
        asset = uploads.model_asset(model, category)
        assert np.ptp(asset.bounds(), axis=0) == pytest.approx(extents)
        assert asset.appearance.colour == "red"


def test_furniture_replaces_the_base_and_its_scene_opens_beside_the_file(write_glb, tmp_path):
    table = uploads.model_asset(uploads.keep_model(write_glb(), tmp_path / "visit"), "table")
    scene = composed_scene("sofa", ["mug"], table).scene
    assert scene.objects[0].asset is table and len(scene.objects) == 2

    (tmp_path / "meshes" / "table").mkdir(parents=True)
    write_glb("meshes/table/upload.glb")
    again = scene_from_json(scene_to_json(scene), AssetLibrary([tmp_path / "meshes"]))
    assert np.allclose(again.objects[0].corners, scene.objects[0].corners)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "is empty"),
        (lambda _: b"solid cube", "is not a GLB file"),
        (lambda content: content[:-40], "is cut short"),
        (lambda content: content.replace(b'"meshes"', b'"meshes '), "is damaged"),
        (lambda content: content + bytes(uploads.MAX_BYTES), "limit of 20 MB"),
    ],
)
def test_a_bad_model_is_refused_by_name_and_the_last_good_one_stays(write_glb, tmp_path, spoil, cause):
    good = write_glb()
    kept = uploads.keep_model(good, tmp_path / "visit")
    (tmp_path / "my chair.glb").write_bytes(spoil(good.read_bytes()))
    assert cause in refusal(tmp_path / "my chair.glb", tmp_path)
    assert kept.path.read_bytes() == good.read_bytes()


def test_every_copy_of_a_mesh_counts_against_the_triangles(write_glb, tmp_path):
    path = write_glb(edit=lambda header: header["nodes"].extend([{"mesh": 0}] * 16_666))
    assert "200,004 triangles" in refusal(path, tmp_path)


def test_textures_count_against_the_pixels(write_glb, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_PIXELS", 64 * 64)
    model = uploads.keep_model(write_glb(mesh=textured_box(64)), tmp_path / "visit")
    assert uploads.model_asset(model, "mug").appearance.colour == "blue"
    assert "megapixels" in refusal(write_glb(mesh=textured_box(65)), tmp_path)


@pytest.mark.parametrize("part", ["images", "buffers"])
@pytest.mark.parametrize("uri", ["private.png", "../../private.png", "{folder}/private.png"])
def test_a_model_cannot_bring_in_another_file(write_glb, tmp_path, part, uri):
    Image.new("RGB", (4, 4), "green").save(tmp_path / "private.png")

    def link(header):
        header[part][0] = {"uri": uri.format(folder=tmp_path), "byteLength": 8, "mimeType": "image/png"}

    assert "refers to another file" in refusal(write_glb(mesh=textured_box(4), edit=link), tmp_path)


def test_pictures_are_limited_in_number_and_pixels(tmp_path):
    Image.new("1", (8000, 6300)).save(tmp_path / "vast.png")
    with pytest.raises(InputError, match=r"^vast\.png: .* 50 megapixels"):
        uploads.read_pictures([tmp_path / "vast.png"])
    with pytest.raises(InputError, match="14 pictures"):
        uploads.read_pictures([tmp_path / "vast.png"] * 14)


def test_a_picture_is_shown_as_the_captioner_gets_it(visit):
    square = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    assert np.array_equal(visit.voice.as_seen(square), square)
    assert np.array_equal(visit.voice.as_seen(square[:128])[64:192], square[:128])
