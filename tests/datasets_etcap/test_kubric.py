import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from datasets_etcap.assets.asset import Geometry, Surface
from datasets_etcap.dataset import read_scenes
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import (
    Light,
    Pose,
    Scene,
    SceneObject,
    load_scene,
    look_at,
    open_renderer,
    project,
)
from datasets_etcap.simulator.rendering.kubric import KubricRenderer
from datasets_etcap.simulator.rendering.kubric.process import shared_worker
from datasets_etcap.simulator.rendering.studio import EXPOSURE
from datasets_etcap.simulator.scene import AMBIENT, FLOOR_ALBEDO

DOWN = Pose(0, 0, 2.1, 90, -90)


@pytest.fixture(scope="module")
def scene(repo_root):
    return load_scene(repo_root / "tests" / "fixtures" / "scene_v1.json")


def tile(surface):
    """A square metre that faces up, with the top of its texture towards +y."""
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    vertices, normals = np.pad(uv - 0.5, ((0, 0), (0, 1))), np.tile(np.float32([0, 0, 1]), (4, 1))
    geometry = Geometry(
        vertices, normals, uv, np.int32([(0, 1, 2), (0, 2, 3)]), np.int32([0, 0]), (surface,), False
    )
    return SceneObject(SimpleNamespace(geometry=lambda: geometry), (0, 0, 0.1))


def test_without_its_environment_the_error_says_how_to_build_it(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("ETCAP_KUBRIC_ENV", str(tmp_path))
    with pytest.raises(InputError, match=f"^{tmp_path}: .*make kubric.*ETCAP_KUBRIC_ENV"):
        open_renderer(scene, "kubric")


def test_an_environment_without_blender_is_reported_in_one_line(scene, monkeypatch):
    monkeypatch.setenv("ETCAP_KUBRIC_ENV", sys.prefix)
    with pytest.raises(InputError, match=r"^.*No module named '(kubric|bpy)'.*make kubric` again$"):
        KubricRenderer(scene).segment([DOWN])


@pytest.mark.kubric
def test_masks_depth_and_colours_agree_with_the_fast_renderer(scene):
    poses = [look_at((1.2, -1.2, 1.7), (0, 0, 0.7)), DOWN._replace(heading=30), Pose(-2.4, 0.4, 0.9, 350, 0)]
    kubric = KubricRenderer(scene, samples=8)
    theirs, ours = kubric.render(poses, 96, depth=True), open_renderer(scene).render(poses, 96, depth=True)
    assert [(layer.shape, layer.dtype) for layer in theirs] == [(layer.shape, layer.dtype) for layer in ours]
    for label in range(1, len(scene.objects) + 1):
        first, second = theirs.segmentation == label, ours.segmentation == label
        assert (first & second).sum() / (first | second).sum() > 0.95
    assert np.mean(np.isclose(theirs.depth, ours.depth, rtol=0.005)) > 0.98
    assert np.abs(theirs.rgb.astype(int) - ours.rgb).mean() < 10
    assert np.array_equal(kubric.segment(poses[:1], 96), theirs.segmentation[:1])


@pytest.mark.kubric
def test_they_agree_in_a_room_too(repo_root):
    room = read_scenes(repo_root / "etcap" / "rooms", "validation")[0]
    poses = room.trajectories[0].poses[3::9]
    theirs = KubricRenderer(room.scene, samples=16).render(poses, 64, depth=True)
    ours = open_renderer(room.scene).render(poses, 64, depth=True)
    assert ours.segmentation.any() and np.mean(theirs.segmentation == ours.segmentation) > 0.995
    assert np.mean(np.isclose(theirs.depth, ours.depth, rtol=0.005)) > 0.98
    assert np.abs(theirs.rgb.astype(int) - ours.rgb).mean() < 12


@pytest.mark.kubric
def test_a_texture_lies_the_right_way_round_and_is_tinted():
    quarters = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 0)]])
    surface = Surface((1.0, 0.6, 1.0), roughness=1.0, texture=quarters.repeat(8, axis=0).repeat(8, axis=1))
    picture = KubricRenderer(Scene((tile(surface),)), samples=4).render([DOWN], 64).rgb[0]
    centres = np.array([(-0.25, 0.25, 0.1), (0.25, 0.25, 0.1), (-0.25, -0.25, 0.1), (0.25, -0.25, 0.1)])
    red, green, blue, black = (picture[y, x] for x, y, _ in project(centres, DOWN, 64).astype(int))
    assert [red.argmax(), green.argmax(), blue.argmax()] == [0, 1, 2] and black.max() < 60
    assert green.max() / red.max() == pytest.approx(0.6, abs=0.07)


@pytest.mark.kubric
def test_a_raised_floor_is_as_bright_and_as_near_as_theory_says():
    scene = Scene((), (Light("sun", (0, 0, 9), 0.5, (1, 1, 1)),), floor_height=0.05)
    views = KubricRenderer(scene, samples=16).render([DOWN, DOWN._replace(elevation=90)], 16, depth=True)
    linear = EXPOSURE * np.array([FLOOR_ALBEDO * (0.5 / np.pi + AMBIENT), AMBIENT])
    assert views.rgb.mean(axis=(1, 2, 3)) == pytest.approx(255 * (1.055 * linear ** (1 / 2.4) - 0.055), abs=2)
    assert np.allclose(views.depth[0], 2.05, atol=1e-3) and np.isinf(views.depth[1]).all()
    assert not views.segmentation.any()


@pytest.mark.kubric
def test_renderers_share_a_worker_which_comes_back_after_a_crash(scene):
    table, square = KubricRenderer(scene), KubricRenderer(Scene((tile(Surface((1, 1, 1))),)))
    before = table.segment([DOWN], 32)
    assert square.segment([DOWN], 72).sum() == 50**2  # 1 m at 2 m, through a 50 mm lens, on a 36 mm sensor
    shared_worker()._process.kill()
    with pytest.raises(InputError, match="Kubric stopped"):
        table.segment([DOWN], 32)
    assert np.array_equal(table.segment([DOWN], 32), before) and before.max() > 1
    assert table.render([]).rgb.shape == (0, 256, 256, 3)


@pytest.mark.kubric
@pytest.mark.parametrize(
    ("use_gpu", "device"), [("0", "CPU"), ("1", "CPU (KUBRIC_USE_GPU is set, but Blender found no GPU)")]
)
def test_the_device_is_named_once(use_gpu, device):
    script = """
from datasets_etcap.simulator import Pose, Scene
from datasets_etcap.simulator.rendering.kubric import KubricRenderer

renderer = KubricRenderer(Scene(()))
renderer.segment([Pose(0, 0, 2, 0, -90)] * 2, 4)
print(renderer.device)
"""
    environment = os.environ | {"KUBRIC_USE_GPU": use_gpu, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{device}\n", f"Kubric renders on the {device}\n")
