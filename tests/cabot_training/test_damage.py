"""Files cut short, as by a full disk or a broken copy, get one line that names them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from cabot_training import load_recipe
from cabot_training.artifacts.checkpoints import TrainingProgress, load_state, save_state
from cabot_training.artifacts.reuse import with_reused_stages
from cabot_training.data.shards import Shards, make_shards
from datasets_etcap.errors import InputError

STAGE_FILES = ["best/model.safetensors", "best/config.json", "best/tokenizer.json", "progress.json"]


def cut(path, share=0.5):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    return f"^{re.escape(str(path))}: [^\n]*$"


@pytest.fixture
def earlier(tmp_path):
    """The files of a run that has trained its captioner."""
    best = tmp_path / "earlier" / "captioner" / "best"
    best.mkdir(parents=True)
    save_file({"weight": torch.ones(99)}, best / "model.safetensors")
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "../progress.json"):
        (best / name).write_text('{"whole": true}')
    return tmp_path / "earlier"


@pytest.mark.parametrize("setting", ["reuse", "output"])
@pytest.mark.parametrize("name", STAGE_FILES)
def test_a_cut_file_of_an_earlier_stage_is_named(earlier, tmp_path, setting, name):
    recipe = load_recipe("tiny", ["run=on_policy", f"output={tmp_path / 'new'}", f"{setting}={earlier}"])
    assert with_reused_stages(recipe) == recipe
    line = cut(earlier / "captioner" / name)
    with pytest.raises(InputError, match=line):
        with_reused_stages(recipe)


def test_a_lost_tokenizer_is_named_unless_the_stage_is_trained_anew(earlier, tmp_path):
    (earlier / "captioner/best/tokenizer.json").unlink()
    folders = [f"output={tmp_path / 'new'}", f"reuse={earlier}"]
    assert with_reused_stages(load_recipe("tiny", ["run=captioner", *folders])).reuse == str(earlier)
    with pytest.raises(InputError, match=r"tokenizer\.json: is missing"):
        with_reused_stages(load_recipe("tiny", ["run=on_policy", *folders]))


def test_a_damaged_copy_of_a_reused_checkpoint_is_made_again(tmp_path):
    recipe = load_recipe(
        "tiny", ["run=on_policy", "reuse=shipped", f"output={tmp_path}", f"cache={tmp_path}"]
    )
    weights = Path(with_reused_stages(recipe).reuse) / "captioner/best/model.safetensors"
    whole = weights.read_bytes()
    cut(weights)
    with_reused_stages(recipe)
    assert weights.read_bytes() == whole


def powers(items):
    return {"squares": np.square(items), "cubes": np.power(items, 3)}


@pytest.mark.parametrize("name", ["squares", "cubes"])
@pytest.mark.parametrize("share", [0, 0.02, 0.3, 0.95, None])
def test_a_cut_or_lost_cache_file_is_named_and_the_advice_mends_it(tmp_path, name, share):
    paths = make_shards(tmp_path, range(20), 10, powers, "")
    file = paths[1] / f"{name}.npy"
    line = cut(file, share or 0)
    if share is None:
        file.unlink()
    with pytest.raises(InputError, match=line) as refusal:
        Shards(paths)
    shutil.rmtree(re.search("delete the folder (.*), and", str(refusal.value))[1])
    assert Shards(make_shards(tmp_path, range(20), 10, powers, ""))[12] == {"squares": 144, "cubes": 1728}


def test_an_emptied_cache_is_named(tmp_path):
    with pytest.raises(InputError, match="this cache is empty"):
        Shards([tmp_path])


def test_a_state_that_is_cut_or_of_another_model_is_named(tmp_path):
    path, layer = tmp_path / "state.safetensors", torch.nn.Linear(40, 40)
    save_state(path, layer, [], TrainingProgress({}))
    with pytest.raises(InputError, match=r"state\.safetensors: its weights do not fit"):
        load_state(path, torch.nn.Linear(2, 2), [], {})
    line = cut(path, 0.9)
    with pytest.raises(InputError, match=line):
        load_state(path, layer, [], {})
