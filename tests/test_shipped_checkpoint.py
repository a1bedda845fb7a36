"""The committed checkpoint and data, used as the README uses them."""

import json

import pytest

import modeling_cabot
from explore_and_tell import Settings, evaluate
from explore_and_tell.resources import DEFAULT_MODEL

SCENES = 24


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(**changes):
        out = tmp_path_factory.mktemp("evaluation")
        report = evaluate(Settings("validation_common", limit=SCENES, **changes), out, workers=1)
        lines = (out / "episodes.jsonl").read_text().splitlines()
        return report["scores"], [json.loads(line)["scores"] for line in lines]

    return run


@pytest.fixture(scope="module")
def flown(run):
    return run()


def test_it_names_the_furniture(flown):
    _, episodes = flown
    assert sum(each["objects_right"] - each["small_right"] for each in episodes) >= 0.8 * SCENES


def test_it_names_small_objects_from_the_pictures(flown, run):
    assert flown[0]["small_object_f1"] > run(captioner="blind")[0]["small_object_f1"] + 0.3


def test_it_flies_towards_good_viewpoints(flown, run):
    assert flown[0]["ne"] < run(navigator="still", captioner="reference")[0]["ne"] - 1


def test_it_carries_todays_code_and_is_small():
    source = {
        path.name: path for path in DEFAULT_MODEL.parents[1].glob(f"{modeling_cabot.__name__}/[!_]*.py")
    }
    assert {path.name: path.resolve() for path in DEFAULT_MODEL.glob("*.py")} == source
    assert (DEFAULT_MODEL / "model.safetensors").stat().st_size < 10_000_000
