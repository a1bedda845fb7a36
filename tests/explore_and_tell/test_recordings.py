"""Every layout gives the same flight, as it is really exported too."""

import json
import shutil
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import ExifTags, Image

from datasets_etcap import InputError
from explore_and_tell import is_recording, read_recording
from explore_and_tell.agents.interfaces import Intrinsics
from explore_and_tell.recordings import tables
from explore_and_tell.recordings.confinement import confined_to, named_file
from explore_and_tell.recordings.frames import Frame
from explore_and_tell.recordings.lenses import Calibration

from . import recording_writers as writers
from .recording_writers import WITHOUT_INTRINSICS, WRITERS, Y_UP, held_sideways, rendered_flight


@pytest.fixture(scope="module")
def flight():
    return rendered_flight().part(slice(0, 48, 4))


@pytest.fixture(scope="module")
def short(flight):
    return flight.part(slice(3))


def difference(picture, expected):
    return np.abs(np.array(picture, int) - expected).mean()


def assert_same(recording, flight, world=None):
    poses = flight.poses if world is None else world @ flight.poses
    np.testing.assert_allclose([each.pose for each in recording.frames], poses, atol=1e-4)
    for number in np.random.default_rng(0).permutation(len(poses)):  # a video must be read in any order
        frame = recording.frames[number]
        np.testing.assert_allclose(frame.camera, flight.camera, atol=1e-3)
        assert frame.size == flight.size and difference(frame.picture(), flight.pictures[number]) < 3
        if recording.has_depth:
            assert frame.depth().dtype == np.float32
            np.testing.assert_allclose(frame.depth(), flight.depths[number], atol=6e-4)


def edit_transforms(folder, change):
    content = json.loads((folder / "transforms.json").read_text())
    change(content)
    (folder / "transforms.json").write_text(json.dumps(content))


@pytest.mark.parametrize("layout", WRITERS)
def test_one_flight_is_the_same_in_every_layout(layout, flight, tmp_path):
    depths = flight.depths.copy()
    depths[:, :9, :7] = 0
    flight = flight._replace(depths=depths)
    assert not is_recording(tmp_path) and is_recording(WRITERS[layout](tmp_path, flight))
    recording = read_recording(tmp_path, flight.opencv_camera if layout in WITHOUT_INTRINSICS else None)
    assert recording.has_depth == recording.is_metric == ("colmap" not in layout)
    assert_same(recording, flight, Y_UP if layout == "stray" else None)


@pytest.mark.parametrize(("layout", "is_metric"), [("scannet", True), ("nerfstudio", False), ("stray", True)])
def test_depth_may_be_absent(layout, is_metric, short, tmp_path):
    recording = read_recording(WRITERS[layout](tmp_path, short._replace(depths=None)))
    assert (recording.has_depth, recording.is_metric, recording.frames[0].depth()) == (False, is_metric, None)
    assert any("no scale" in note for note in recording.notes) != is_metric
    with pytest.raises(InputError, match="no depth for --depth-scale"):
        read_recording(tmp_path, depth_scale=1000)


def test_a_reduced_frame_keeps_its_parts_together(short, tmp_path):
    frame = read_recording(writers.write_scannet(tmp_path, short)).frames[1].reduced(80)
    assert frame.size == frame.picture().size == (80, 60)
    np.testing.assert_allclose(frame.camera, np.divide(short.camera, 4), atol=1e-4)
    np.testing.assert_allclose(frame.depth(), short.depths[1, 2::4, 2::4], atol=6e-4)


@pytest.mark.parametrize("layout", ["stray", "scannet"])
def test_a_sideways_sensor_is_stood_upright(layout, flight, tmp_path):
    recording = read_recording(WRITERS[layout](tmp_path, held_sideways(flight)))
    assert_same(recording, flight, Y_UP if layout == "stray" else None)


@pytest.mark.parametrize("calibrated_as_stored", [True, False])
def test_a_photograph_is_turned_as_its_file_asks(calibrated_as_stored, short, tmp_path):
    sideways, exif = held_sideways(short), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    writers.write_colmap_text(tmp_path, sideways if calibrated_as_stored else short)
    for number, picture in enumerate(sideways.pictures):
        Image.fromarray(picture).save(tmp_path / f"images/{number:04d}.jpg", exif=exif, quality=95)
    assert_same(read_recording(tmp_path), short)


@given(st.integers(0, 3), st.integers(0, 39), st.integers(0, 29))
def test_turning_keeps_each_pixels_ray(turns, column, row):
    class Dot:
        path, size, turns = "dot", (40, 30), 0

        def read(self, size):
            picture = Image.new("RGB", size)
            picture.putpixel((column, row), (255, 255, 255))
            return picture

    frame = Frame(Dot(), np.eye(4), Calibration(Intrinsics(50, 60, 17, 13)), turns=turns)
    (y, x), (fx, fy, cx, cy) = np.argwhere(np.array(frame.picture())[..., 0])[0] + 0.5, frame.camera
    ray = frame.pose[:3, :3] @ ((x - cx) / fx, (y - cy) / fy, 1)
    np.testing.assert_allclose(ray, ((column + 0.5 - 17) / 50, (row + 0.5 - 13) / 60, 1), atol=1e-9)


@pytest.mark.parametrize("layout", ["nerfstudio", "colmap_text"])
@pytest.mark.parametrize(("model", "k1"), [("OPENCV", -0.12), ("OPENCV", 0.1), ("OPENCV_FISHEYE", 0.05)])
def test_a_lens_is_undistorted(layout, model, k1, short, tmp_path):
    coefficients, (width, height) = (k1, 0.02, 0.003, -0.002), short.size
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).reshape(-1, 1, 2).astype(float)
    lens = cv2.fisheye if "FISHEYE" in model else cv2
    sources = lens.undistortPoints(pixels, short.matrix, np.array(coefficients), P=short.matrix)
    sources = sources.reshape(height, width, 2).astype(np.float32)
    bent = short._replace(
        pictures=np.array([cv2.remap(each, sources, None, cv2.INTER_CUBIC) for each in short.pictures]),
        depths=np.array([cv2.remap(each, sources, None, cv2.INTER_NEAREST) for each in short.depths]),
    )
    if layout == "colmap_text":
        writers.write_colmap_text(tmp_path, bent, model, coefficients)
    else:
        keys = ("k1", "k2", "k3", "k4") if "FISHEYE" in model else ("k1", "k2", "p1", "p2")
        stated = dict(zip(keys, coefficients, strict=True), camera_model=model)
        edit_transforms(writers.write_nerfstudio(tmp_path, bent), lambda content: content.update(stated))

    frame = read_recording(tmp_path).frames[1]
    zoom = frame.camera.fx / short.camera[0]
    assert (zoom > 1.02) == (model == "OPENCV" and k1 > 0)  # which would leave the corners empty
    warp = cv2.getRotationMatrix2D(short.opencv_camera[2:], 0, zoom)
    expected = cv2.warpAffine(short.pictures[1], warp, short.size)
    assert difference(frame.picture(), expected) < min(3, difference(bent.pictures[1], expected) / 2)
    if layout == "nerfstudio":
        expected = cv2.warpAffine(short.depths[1], warp, short.size, flags=cv2.INTER_NEAREST)
        assert np.mean(np.abs(frame.depth() / expected - 1) < 0.02) > 0.95


def test_each_frame_may_have_its_own_camera_and_only_small_pictures_be_kept(short, tmp_path):
    def zoom_the_second(content):
        content["frames"][1] |= {"fl_x": 210, "fl_y": 208}
        content["frames"][2]["file_path"] = "C:\\capture\\images\\frame_00002.jpg"

    edit_transforms(writers.write_nerfstudio(tmp_path, short._replace(depths=None)), zoom_the_second)
    (tmp_path / "images").rename(tmp_path / "images_2")
    for path in (tmp_path / "images_2").iterdir():
        Image.open(path).reduce(2).save(path)
    first, second, _ = read_recording(tmp_path).frames
    assert first.camera == pytest.approx(np.divide(short.camera, 2)) and second.camera[:2] == (105, 104)


def test_a_shrunk_scannet_export_keeps_its_sensors_matrices(short, tmp_path):
    writers.write_scannet(tmp_path, short)
    for sensor, size in (("color", (1296, 968)), ("depth", (640, 480))):
        fx, fy, cx, cy = np.multiply(short.camera, np.tile(np.divide(size, short.size), 2))
        np.savetxt(
            tmp_path / f"intrinsic/intrinsic_{sensor}.txt", [[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]]
        )
    assert_same(read_recording(tmp_path), short)


def sloping_wall(focal, shift=0.0):
    """The depth of the plane z = 2 + x / 2, from a 640 x 480 camera at x = shift."""
    return np.tile((2 + shift / 2) / (1 - (np.arange(640) - 320) / focal / 2), (480, 1))


def depth_error(frame, focal):
    depth = frame.depth()
    expected = cv2.resize(sloping_wall(focal), depth.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.abs(depth - expected)[depth > 0].max(), (depth > 0).mean()


def wall_flight(short, depth):
    pictures = np.zeros((1, 480, 640, 3), np.uint8)
    return short._replace(
        pictures=pictures, depths=depth[None], poses=np.eye(4)[None], camera=(525, 525, 320.5, 240.5)
    )


def test_depth_from_another_camera_is_moved_to_the_colours(short, tmp_path):
    writers.write_scannet(tmp_path, wall_flight(short, sloping_wall(585, shift=0.1)))
    np.savetxt(tmp_path / "intrinsic/intrinsic_depth.txt", [[585, 0, 320], [0, 585, 240], [0, 0, 1]])
    np.savetxt(tmp_path / "intrinsic/extrinsic_depth.txt", np.eye(4) + 0.1 * np.eye(4, k=3))
    error, known = depth_error(read_recording(tmp_path).frames[0], 525)
    assert error < 0.005 and 0.75 < known < 0.85  # the depth camera's view is narrower


def test_seven_scenes_is_read_as_a_kinect(short, tmp_path):
    recording = read_recording(writers.write_seven_scenes(tmp_path, wall_flight(short, sloping_wall(585))))
    (frame,) = recording.frames
    depth = frame.depth()
    rows, columns = np.nonzero(depth)
    x, y = (
        ((columns + 0.5) * 640 / depth.shape[1] - 320.5) / 525,
        ((rows + 0.5) * 480 / depth.shape[0] - 240.5) / 525,
    )
    points = (np.c_[x, y, np.ones_like(x)] * depth[depth > 0][:, None]) @ frame.pose[:3, :3].T + frame.pose[
        :3, 3
    ]
    assert frame.camera.fx == 525 and "Kinect" in recording.notes[0]
    assert np.abs(points[:, 2] - 2 - points[:, 0] / 2).max() < 0.005


def test_tum_follows_the_camera_between_its_times(short, tmp_path):
    folder = writers.write_tum(
        tmp_path / "rgbd_dataset_freiburg3_wall", wall_flight(short, sloping_wall(535.4, 0.06))
    )
    for name, time in (("rgb", 10.01), ("depth", 10.04)):
        (folder / f"{name}.txt").write_text(f"{time} {name}/{next((folder / name).iterdir()).name}\n")
    (folder / "groundtruth.txt").write_text("10.0 1 0 0 0 0 0 1\n10.05 1.1 0 0 0 0 0 -1\n")
    (frame,) = read_recording(folder).frames
    assert frame.camera == (535.4, 539.2, 320.6, 248.1) and frame.pose[0, 3] == pytest.approx(1.02)
    assert depth_error(frame, 535.4)[0] < 0.005


@pytest.mark.slow
def test_strays_guessed_depth_is_unknown_and_its_cameras_are_each_frames(short, tmp_path):
    writers.write_stray(tmp_path, short)
    confidence = np.tile(np.arange(320, dtype=np.uint8) % 3, (240, 1))
    Image.fromarray(confidence).save(tmp_path / "confidence/000001.png")
    header, *lines = (tmp_path / "odometry.csv").read_text().splitlines()
    lines = [
        f"{line}, {194 + number}, 194, 159.5, 123.5, , " for number, line in enumerate([*lines, lines[-1]])
    ]
    header += ", fx, fy, cx, cy, distortion_center_x, distortion_center_y"
    (tmp_path / "odometry.csv").write_text("\n".join([header, *lines]))
    recording = read_recording(tmp_path)
    assert [each.camera.fx for each in recording.frames] == [194, 195, 196]
    assert ((recording.frames[1].depth() > 0) == (confidence > 0)).all()
    assert "4 poses for 3 pictures" in recording.notes[0]


@pytest.mark.slow
def test_strays_hevc_is_read_at_any_frame(flight, tmp_path):
    assert_same(read_recording(writers.write_stray(tmp_path, flight, "libx265", 5)), flight, Y_UP)


def test_a_packed_scan_gets_one_line(tmp_path):
    (tmp_path / "scene0000_00.sens").touch()
    with pytest.raises(InputError, match="SensReader"):
        read_recording(tmp_path)


def test_frames_that_lack_a_part_are_left_out_and_counted(flight, tmp_path):
    writers.write_scannet(tmp_path, flight)
    (tmp_path / "pose/2.txt").write_text("-inf -inf -inf -inf\n" * 4)
    (tmp_path / "pose/3.txt").write_text("-1.#INF -1.#INF -1.#INF -1.#INF\r\n" * 4)
    (tmp_path / "pose/4.txt").unlink()
    (tmp_path / "depth/10.png").unlink()
    (tmp_path / "color/._0.jpg").write_text("what macOS leaves")
    recording = read_recording(tmp_path)
    assert_same(recording, flight.part([0, 1, 5, 6, 7, 8, 9, 11]))
    assert recording.notes[:2] == [
        "left out 3 of 12 frames: the pose is missing or not finite",
        "left out 1 of 12 frames: the depth is missing",
    ]


def test_of_two_layouts_either_can_be_asked_for(short, tmp_path):
    writers.write_colmap_binary(writers.write_nerfstudio(tmp_path, short), short)
    assert "left out the COLMAP" in read_recording(tmp_path).notes[0]
    for inner, layout in (
        (".", "transforms.json"),
        ("transforms.json", "transforms.json"),
        ("sparse/0", "COLMAP"),
    ):
        assert read_recording(tmp_path / inner).layout == layout


@pytest.mark.parametrize(
    ("layout", "name", "content", "message"),
    [
        ("scannet", "intrinsic", None, "intrinsic_color.txt: is missing; give --camera fx,fy,cx,cy"),
        ("scannet", "pose", None, "pose: is missing"),
        ("scannet", "pose/1.txt", "1 2 3", "1.txt: must hold a 4 x 4 matrix"),
        ("tum", "nothing", "", "holds no intrinsics; give --camera"),
        ("tum", "groundtruth.txt", None, "groundtruth.txt: is missing"),
        ("tum", "groundtruth.txt", "1 2 3", "each line must have 8 numbers"),
        ("seven_scenes", "nothing", "", "holds no intrinsics.*give --camera"),
        ("replica", "cam_params.json", None, "no cam_params.json.*give --camera"),
        ("replica", "cam_params.json", "[]", "must have a camera"),
        ("replica", "traj.txt", None, "traj.txt: is missing"),
        ("nerfstudio", "images", None, "the picture is missing; give .*frame_00000.jpg"),
        ("nerfstudio", "transforms.json", "{", "is not JSON"),
        (
            "nerfstudio",
            "transforms.json",
            '{"frames": [{"file_path": "a"}]}',
            "frame 0 has no transform_matrix",
        ),
        ("colmap_text", "images", None, "its pictures are missing"),
        ("colmap_text", "sparse/0/cameras.txt", None, "cameras.txt: is missing"),
        ("colmap_text", "sparse/0/cameras.txt", "1 WHAT 1 1", "COLMAP cannot read"),
        ("colmap_binary", "sparse/0/images.bin", "cut off here", "COLMAP cannot read"),
        ("stray", "rgb.mp4", None, "rgb.mp4: is missing"),
        ("stray", "rgb.mp4", "text", "cannot be read as a video"),
        ("stray", "camera_matrix.csv", None, "give --camera"),
    ],
)
def test_a_missing_or_bad_file_gets_one_line(layout, name, content, message, short, tmp_path):
    path = WRITERS[layout](tmp_path, short) / name
    if content is not None:
        path.write_text(content)
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    with pytest.raises(InputError, match=message) as refusal:
        read_recording(tmp_path)
    assert "\n" not in str(refusal.value)


def test_bad_options_limits_and_missing_packages_are_named(short, tmp_path, monkeypatch):
    writers.write_colmap_text(tmp_path, short)
    for camera, message in (
        ((1, 2, 3), "four positive numbers"),
        ((500, 500, 640, 360), "no camera for a picture"),
    ):
        with pytest.raises(InputError, match=message):
            read_recording(tmp_path, camera)
    monkeypatch.setattr(tables, "MAX_FRAMES", 2)
    with pytest.raises(InputError, match="3 frames are more than the limit of 2"):
        read_recording(tmp_path)
    monkeypatch.setitem(sys.modules, "pycolmap", None)
    with pytest.raises(InputError, match="pip install pycolmap"):
        read_recording(tmp_path)


def test_a_confined_folder_may_be_given_by_a_path_that_leads_up_first(tmp_path):
    folder = tmp_path / "elsewhere" / ".." / "scan"
    with confined_to(folder):
        assert named_file(folder, "rgb/1.png") == tmp_path / "scan" / "rgb" / "1.png"
        assert named_file(folder, "../private/1.png") == folder / "1.png"
