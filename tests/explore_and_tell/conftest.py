import json

import pytest

from datasets_etcap.annotation.vocabulary import nouns
from datasets_etcap.assets.asset import COLOURS
from datasets_etcap.assets.categories import CATEGORIES
from datasets_etcap.dataset import GeneratedScenes, read_scenes, write_dataset
from explore_and_tell import Task, load_cabot
from explore_and_tell.cli import main


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    """Random weights, large enough that what it does and says depends on what it sees."""
    import torch
    from transformers import BertTokenizer

    from modeling_cabot import CabotConfig, CabotModel, CabotProcessor

    words = sorted({*COLOURS, *(word for name in CATEGORIES for word in nouns(name)[0].split()), "a", "."})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    small = {"region_size": 16, "region_heads": 2, "region_layers": 1, "region_intermediate_size": 16}
    small |= {"initializer_range": 0.3, "dropout": 0.1}
    resnet = {"embedding_size": 8, "hidden_sizes": [8, 8], "depths": [1, 1], "layer_type": "basic"}
    perception = {"categories": list(CATEGORIES), "colours": list(COLOURS), "score_threshold": 0.0}
    perception |= {"finder_widths": [8] * 4, "crop_widths": [8] * 4, "crop_size": 16, "sightings_per_view": 2}
    decoder = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "intermediate_size": 16}
    config = CabotConfig.from_preset(
        "compact",
        navigator=small | {"resnet_config": resnet, "image_size": 16, "decoder_layers": 1},
        captioner=small
        | decoder
        | {"perception_config": perception, "vocab_size": len(tokens), "max_tokens": 8},
    )
    folder = tmp_path_factory.mktemp("tiny cabot")
    torch.manual_seed(0)
    CabotModel(config).save_pretrained(folder)
    tokenizer = BertTokenizer({token: index for index, token in enumerate(tokens)})
    CabotProcessor(tokenizer, image_size=64).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_cabot(tiny_checkpoint):
    return load_cabot(tiny_checkpoint)


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """Five test scenes, of all three subsets."""
    folder = tmp_path_factory.mktemp("tiny data") / "etcap"
    write_dataset(GeneratedScenes(5, seed=3, split="test", frames=False), folder, progress=False)
    return folder


@pytest.fixture(scope="session")
def records(tiny_data):
    return list(read_scenes(tiny_data, "test"))


@pytest.fixture(scope="session")
def tasks(records):
    return [
        Task(record.scene, path.poses[0], path.poses)
        for record in records[:3]
        for path in record.trajectories[:2]
    ]


@pytest.fixture
def cabot_json(capsys):
    """Runs a command that must succeed, and gives what it prints under --json."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return run


@pytest.fixture
def cabot_error(capsys):
    """Runs a command that must fail with one line, and gives the line."""

    def run(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) != 0
        printed = capsys.readouterr()
        assert printed.out == ""
        (line,) = printed.err.rpartition("\r")[2].splitlines()  # a progress bar ends by wiping its line
        return line

    return run
