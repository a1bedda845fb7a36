import numpy as np
import pytest
import torch
from transformers import BertTokenizer

from cabot_training.data.words import referring_tokenizer
from modeling_cabot import CabotConfig, CabotModel, CabotProcessor
from modeling_cabot.phrasing import first_word_token

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "red", "blue", "mug", "table", "on", "."]
SIDE = 32

_VIEWS = {
    "resnet_config": {
        "embedding_size": 16,
        "hidden_sizes": [16, 16],
        "depths": [1, 1],
        "layer_type": "basic",
    },
    "image_size": SIDE,
    "region_size": 8,
    "region_heads": 2,
    "region_layers": 1,
    "region_intermediate_size": 8,
    "initializer_range": 0.5,  # large, so that what it does depends on what it sees
}
_CAPTIONER = {
    "vocab_size": len(WORDS),
    "hidden_size": 12,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "intermediate_size": 8,
    "max_tokens": 10,
    "max_objects": 5,
    "bos_token_id": 2,
    "eos_token_id": 3,
    "perception_config": {
        "categories": ["table", "mug", "shoe"],
        "colours": ["red", "blue"],
        "finder_widths": [8] * 4,
        "crop_widths": [8] * 2,
        "crop_size": 8,
        "identity_size": 4,
        "sightings_per_view": 3,
        "score_threshold": 0.0,
        "initializer_range": 0.15,
    },
}


@pytest.fixture(scope="session")
def make_model():
    def make(preset, navigator=None, captioner=None):
        torch.manual_seed(0)
        config = CabotConfig.from_preset(
            preset, _VIEWS | {"action_size": 4} | (navigator or {}), _VIEWS | _CAPTIONER | (captioner or {})
        )
        return CabotModel(config).eval()

    return make


@pytest.fixture(scope="session")
def make_referring(make_model):
    """A tiny model that refers, and its processor. It names whatever it merges."""

    def make(**changes):
        own, others = [" there", " is", " on", " near"], [" a", " the", " red", " mug"]
        fields = {
            "refers": True,
            "trajectory_attention": False,
            "nouns": {"table": ["table", "desk"], "mug": ["mug", "cup"], "shoe": ["shoe"]},
            "furniture": ["table"],
            "writer_words": own,
            "name_words": others,
            "vocab_size": first_word_token(_CAPTIONER["max_objects"]) + len(own + others),
            "max_tokens": 40,
            "judge_size": 8,
            "naming_threshold": 0.0,
        }
        model = make_model("compact", captioner=fields | changes)
        return model, CabotProcessor(referring_tokenizer(model.captioner.config), SIDE)

    return make


@pytest.fixture(scope="session", params=["paper", "compact"])
def model(request, make_model):
    """A tiny model of each preset. Tests must leave it as it is."""
    return make_model(request.param)


@pytest.fixture(scope="session")
def processor():
    return CabotProcessor(BertTokenizer({word: index for index, word in enumerate(WORDS)}), SIDE)


@pytest.fixture(scope="session")
def flights():
    """Three flights of 4, 2 and 3 views, each picture of sixteen coloured squares with some grain."""
    rng = np.random.default_rng(0)
    squares = rng.integers(0, 224, (9, 4, 4, 3)).repeat(SIDE // 4, 1).repeat(SIDE // 4, 2)
    pictures = list((squares + rng.integers(0, 32, squares.shape)).astype(np.uint8))
    return [pictures[:4], pictures[4:6], pictures[6:]]


@pytest.fixture
def views(processor, flights):
    return dict(processor(images=flights))


@pytest.fixture
def text(processor):
    return dict(processor(text=["a red mug on a table.", "a table.", "a blue mug."]))


@pytest.fixture
def actions():
    return torch.randn(3, 4, 5, generator=torch.Generator().manual_seed(0)) * torch.tensor([1, 1, 1, 40, 20])
