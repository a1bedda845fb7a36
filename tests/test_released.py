"""What commit 959df97 offered still works. Both fixtures of that name were written by its code."""

import ast
import importlib
import inspect
import io
import json
import subprocess
import tarfile
from collections import Counter
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from datasets_etcap.dataset import read_scenes, read_trajectories
from explore_and_tell import CabotCaptioner, CabotNavigator, Task, load_cabot, run_episodes

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "959df97"
# For each name: its parameters, with "=" after an optional one and ":" before one that is keyword-only.
API = json.loads((ROOT / f"tests/fixtures/api_{RELEASED}.json").read_text())


@pytest.mark.parametrize("module", sorted({key.partition(":")[0] for key in API}))
def test_every_released_name_takes_its_released_arguments(module):
    for key, parameters in API.items():
        if key.partition(":")[0] != module:
            continue
        target = reduce(getattr, key.partition(":")[2].split("."), importlib.import_module(module))
        if parameters is None:
            continue
        signature, named = (
            inspect.signature(target),
            [each for each in parameters.split(", ") if each and each[0] != "*"],
        )
        positional = [each.rstrip("=") for each in named if each[0] != ":"]
        keywords = {each.strip(":=") for each in named if each[0] == ":"}
        bound = signature.bind(*positional, **dict.fromkeys(keywords)).arguments
        assert [bound.get(name) for name in positional] == positional, key
        signature.bind(**{each.strip(":"): None for each in named if each[-1] != "="})


@pytest.fixture(scope="module")
def released_checkpoint(tmp_path_factory):
    archive = subprocess.run(["git", "archive", f"{RELEASED}:etcap/cabot"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the released commit")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, [member for member in files if member.isfile()], filter="data")
    return load_cabot(folder)


def test_the_released_checkpoint_still_gives_its_paragraphs(released_checkpoint):
    expected = json.loads((ROOT / f"tests/fixtures/paragraphs_{RELEASED}.json").read_text())
    rows = read_trajectories(ROOT / "etcap", "validation")
    flights = [list(map(np.asarray, rows[int(index)].images)) for index in expected]
    assert CabotCaptioner(*released_checkpoint, exact=True).describe(flights) == list(expected.values())


def test_each_agent_takes_the_whole_model_or_its_half(released_checkpoint):
    model, processor = released_checkpoint
    record = read_scenes(ROOT / "etcap", "validation")[0]
    task = Task(record.scene, record.trajectories[0].poses[0])
    whole, half = (
        run_episodes([task], CabotNavigator(each, processor))[0] for each in (model, model.navigator)
    )
    assert whole.poses == half.poses and len(whole.poses) > 1
    said = [CabotCaptioner(each, processor).describe([whole.pictures]) for each in (model, model.captioner)]
    assert said[0] == said[1]
    with pytest.raises(
        ValueError, match="the navigator agent needs a CabotModel or its navigator, not a CabotCaptioner"
    ):
        CabotNavigator(model.captioner, processor)


def test_no_two_classes_share_a_name():
    packages = ("datasets_etcap", "explore_and_tell", "metrics", "modeling_cabot", "spaces_demo", "training")
    names = Counter(
        node.name
        for package in packages
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
    )
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
