"""Generated datasets, through `load_dataset`, the builder and the readers."""

import pickle

import numpy as np
import pytest
from datasets import load_dataset

from datasets_etcap.dataset import (
    EtCapBuilder,
    GeneratedScenes,
    read_detections,
    read_manifest,
    read_scenes,
    read_trajectories,
    read_vocabulary,
    write_dataset,
)
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import open_renderer

SETTINGS = {"scenes": 2, "seed": 3, "split": "test"}


@pytest.fixture(scope="module")
def framed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("framed")
    EtCapBuilder(GeneratedScenes(**SETTINGS), cache_dir=tmp_path_factory.mktemp("cache")).write(folder)
    return folder


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    write_dataset(GeneratedScenes(**SETTINGS, frames=False), folder)
    return folder


def assert_same(first, second):
    for mine, theirs in zip(first, second, strict=True):
        assert np.array_equal(mine, theirs) if isinstance(mine, np.ndarray) else mine == theirs


def test_stored_scenes_read_back_as_they_were_made(bare):
    source = GeneratedScenes(**SETTINGS)
    assert list(read_scenes(bare, "test")) == [source.record(key) for key in source.scene_keys()["test"]]
    assert [record.subset for record in read_scenes(bare, "test_novel_category")] == ["novel_category"]


@pytest.mark.parametrize("read", [read_trajectories, read_detections])
def test_pictures_rendered_on_demand_are_the_stored_ones(framed, bare, read):
    assert read_manifest(bare).on_demand and read_manifest(bare).size() < read_manifest(framed).size() / 10
    stored, rendered = read(framed, "test"), read(bare, "test")
    assert len(stored) == len(rendered) >= 6
    for index in (0, 2, -1):
        assert_same(stored[index], rendered[index])
    assert_same(pickle.loads(pickle.dumps(rendered))[1], stored[1:2][0])


def test_boxes_enclose_the_objects_pixels(framed):
    detection, scene = read_detections(framed, "test")[0], read_scenes(framed, "test")[0].scene
    labels = open_renderer(scene).segment([detection.pose])[0]
    seen = [label for label in np.unique(labels) if label]
    assert detection.categories == [scene.objects[label - 1].category for label in seen]
    for label, box in zip(seen, detection.boxes, strict=True):
        rows, columns = np.nonzero(labels == label)
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("streaming", [False, True])
def test_load_dataset_gives_trajectories_by_default(framed, tmp_path, streaming):
    row = next(iter(load_dataset(str(framed), split="test", streaming=streaming, cache_dir=str(tmp_path))))
    record = read_trajectories(framed, "test")[0]
    assert np.array_equal(np.array(row["images"]), record.images)
    assert (row["trajectory_id"], row["captions"]) == (record.trajectory_id, record.captions)
    assert np.array_equal(row["actions"], record.actions) and np.array_equal(row["poses"], record.poses)


def test_the_builder_streams_and_caches_the_same_rows_and_keeps_seeds_apart(bare, tmp_path):
    def built(seed):
        source = GeneratedScenes(**SETTINGS | {"seed": seed}, frames=False)
        builder = EtCapBuilder(source, "scenes", cache_dir=tmp_path)
        builder.download_and_prepare()
        return builder

    stored = list(load_dataset(str(bare), "scenes", split="test", cache_dir=str(tmp_path)))
    builder = built(3)
    assert list(builder.as_streaming_dataset("test")) == list(builder.as_dataset("test")) == stored
    assert built(4).as_dataset("test")[0]["scene"] != stored[0]["scene"]


def test_a_scene_depends_on_its_seed_and_key_and_on_nothing_else(bare):
    def first(split, scenes, seed):
        source = GeneratedScenes(scenes, seed)
        return source.record(source.scene_keys()[split][0]).scene_json

    stored = read_scenes(bare, "test")[0].scene_json
    assert first("test", 10_000, 3) == stored
    assert len({stored, first("test", 50, 4), first("validation", 50, 3), first("train", 50, 3)}) == 4


def test_real_meshes_are_credited_named_and_found_again(reference, tmp_path):
    write_dataset(GeneratedScenes(1, assets=[reference / "meshes"], frames=False), tmp_path)
    (record,) = read_scenes(tmp_path, "train")
    assert {item.asset.source for item in record.scene.objects[1:]} == {"meshes"}
    assert set(record.categories) <= set(read_vocabulary(tmp_path)["categories"])
    card = (tmp_path / "README.md").read_text()
    assert "license: other" in card and "| meshes |" in card


@pytest.mark.parametrize(
    "settings", [{"scenes": 10**9}, {"scenes": 1, "seed": 2**32}, {"scenes": 1, "split": "x"}]
)
def test_impossible_settings_are_refused_at_once(settings):
    with pytest.raises(InputError):
        GeneratedScenes(**settings)


def test_a_folder_of_format_version_1_still_opens(repo_root):
    folder = repo_root / "tests/fixtures/dataset_v1"
    (record,) = read_scenes(folder, "train")
    objects = ["table", "telephone", "guitar", "clock", "airplane", "vessel"]
    assert [item.category for item in record.scene.objects] == objects
    assert record.captions[0].startswith("There is a red wooden table on the floor.")
    flights = read_trajectories(folder, "train")
    assert len(flights) == 12
    assert flights[0].poses[-1] == pytest.approx((2.0, 0.8, 1.7, 201.8014, -38.2807), abs=1e-3)
    assert flights[0].images.shape == (len(flights[0].poses), 256, 256, 3)
