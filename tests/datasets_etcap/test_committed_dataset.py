"""The frozen benchmark in etcap/."""

import hashlib

import numpy as np
import pytest
from datasets import load_dataset

from datasets_etcap.assets.categories import NOVEL_CATEGORIES
from datasets_etcap.dataset import (
    SPLITS,
    SUBSETS,
    read_manifest,
    read_scenes,
    read_vocabulary,
)
from datasets_etcap.dataset.statistics import MEANS
from datasets_etcap.simulator import Occupancy, move
from etcap_metrics import grounding_scores


@pytest.fixture(scope="module")
def etcap(repo_root):
    return repo_root / "etcap"


@pytest.fixture(scope="module")
def scenes(etcap):
    return {split: list(read_scenes(etcap, split)) for split in SPLITS}


def test_the_files_are_the_frozen_ones_and_small(etcap):
    manifest = read_manifest(etcap)
    assert manifest.size() < 50e6
    for file in manifest.files:
        assert hashlib.sha256((etcap / file["path"]).read_bytes()).hexdigest() == file["sha256"]


def test_the_validation_and_test_scenes_are_those_of_the_first_release(etcap):
    files = (
        file for split in ("validation", "test") for file in read_manifest(etcap).files_of("scenes", split)
    )
    assert (
        hashlib.sha256("".join(file["sha256"] for file in files).encode()).hexdigest()[:16]
        == "0966ee4c8afbe96b"
    )


def test_the_splits_have_the_papers_sizes_and_share_no_scene(scenes):
    for split in ("validation", "test"):
        assert [sum(record.subset == subset for record in scenes[split]) for subset in SUBSETS] == [
            300,
            300,
            238,
        ]
    records = [record for split in SPLITS for record in scenes[split]]
    assert len({record.scene_id for record in records}) == len(records)
    assert len({record.scene_json for record in records}) == len(records)
    for record in records:
        assert (record.subset == "novel_category") == bool(set(record.categories) & set(NOVEL_CATEGORIES))


def test_its_statistics_are_within_15_percent_of_the_papers(etcap):
    assert read_manifest(etcap).means == pytest.approx(
        {name: mean[2] for name, mean in MEANS.items()}, rel=0.15
    )


def test_its_references_are_grounded(etcap, scenes):
    records = scenes["validation"][::8]
    texts = [text for record in records for text in record.captions]
    facts = [record.facts for record in records for _ in record.captions]
    scores = grounding_scores(texts, facts, read_vocabulary(etcap)).scores
    assert min(scores["object_precision"], scores["relation_accuracy"]) >= 0.99
    assert scores["object_recall"] >= 0.9


def test_its_trajectories_replay(scenes):
    for record in scenes["validation"][::40]:
        occupancy = Occupancy(record.scene)
        for poses, actions, *_ in record.trajectories:
            moved = [move(*step, occupancy=occupancy) for step in zip(poses, actions, strict=True)]
            assert np.allclose(moved, [*poses[1:], poses[-1]], atol=1e-9)


@pytest.mark.parametrize("config", [None, "scenes", "detection"])
def test_every_config_loads_by_name_from_the_root_with_every_split(repo_root, monkeypatch, tmp_path, config):
    monkeypatch.chdir(repo_root)
    data = load_dataset("etcap", config, cache_dir=str(tmp_path))
    assert tuple(data) == SPLITS
    assert len(data["train"]) == {None: 60_498, "scenes": 8_324, "detection": 80_664}[config]
    assert {None: "images", "scenes": "facts", "detection": "boxes"}[config] in data["train"][0]
