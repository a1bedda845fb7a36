"""The sizes of the authors' networks, from their tensors' shapes. What shapes do not show is the paper's."""

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from explore_and_tell.authors.keys import BERT, CAPTIONER_STACK

Tensors = Mapping[str, Tensor]


def navigator_sizes(tensors: Tensors) -> dict[str, Any]:
    return _view_sizes(tensors, "neck.region_encoder") | {
        "history_layers": _count(tensors, "neck.time_encoder.layers"),
        "decoder_layers": _count(tensors, "navi_head.decoder.layers"),
        "action_size": len(tensors["camerainfo_proj.weight"]),
    }


def captioner_sizes(tensors: Tensors) -> dict[str, Any]:
    return _view_sizes(tensors, CAPTIONER_STACK) | {
        "vocab_size": len(tensors[f"{BERT}.embeddings.word_embeddings.weight"]),
        "hidden_size": len(tensors[f"{BERT}.embeddings.LayerNorm.weight"]),
        "num_hidden_layers": _count(tensors, f"{BERT}.encoder.layer"),
        "intermediate_size": len(tensors[f"{BERT}.encoder.layer.0.intermediate.dense.weight"]),
    }


def _view_sizes(tensors: Tensors, stack: str) -> dict[str, Any]:
    stages = [f"backbone.layer{stage}" for stage in (1, 2, 3, 4)]
    return {
        "resnet_config": {
            "embedding_size": len(tensors["backbone.conv1.weight"]),
            "hidden_sizes": [len(tensors[f"{stage}.0.conv3.weight"]) for stage in stages],
            "depths": [_count(tensors, stage) for stage in stages],
        },
        "region_size": len(tensors["neck.input_proj.weight"]),
        "region_layers": _count(tensors, f"{stack}.layers"),
        "region_intermediate_size": len(tensors[f"{stack}.layers.0.ffns.0.layers.0.0.weight"]),
    }


def _count(tensors: Tensors, prefix: str) -> int:
    """How many numbered layers lie under a prefix. With none, the first one's keys are then found missing."""
    pattern = re.compile(rf"{re.escape(prefix)}\.(\d+)\.")
    return len({match[1] for key in tensors if (match := pattern.match(key))}) or 1
