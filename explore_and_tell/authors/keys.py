"""Where each of our weights lies in the authors' files."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

CAPTIONER_STACK = "neck.encoder"
BERT, _HEAD = "cap_head.decoder.bert", "cap_head.decoder.cls.predictions"
_LAYER = rf"{BERT}.encoder.layer.\1"

NAVIGATOR_UNUSED = ("navi_head.input_proj.weight", "navi_head.input_proj.bias")
CAPTIONER_UNUSED = (f"{BERT}.embeddings.position_ids",)
# Each is the same tensor as another, and we keep one.
CAPTIONER_COPIES = {
    f"{_HEAD}.decoder.weight": f"{BERT}.embeddings.word_embeddings.weight",
    f"{_HEAD}.decoder.bias": f"{_HEAD}.bias",
}

Cut = Callable[[Tensor, int], Tensor]  # from theirs, and the length of ours


class WeightSource(NamedTuple):
    """Their tensors, to be joined along the first axis and then cut."""

    keys: tuple[str, ...]
    cut: Cut


class Rule(NamedTuple):
    """A pattern for the start of our key, and what replaces it. "{a,b}" stands for two of their keys."""

    ours: str
    theirs: str
    cut: Cut = lambda tensor, _: tensor


def _first_rows(tensor: Tensor, length: int) -> Tensor:
    return tensor[:length]


def _query_rows(tensor: Tensor, _: int) -> Tensor:
    return tensor[: len(tensor) // 3]


def _key_and_value_rows(tensor: Tensor, _: int) -> Tensor:
    return tensor[len(tensor) // 3 :]


def _stack(ours: str, theirs: str) -> list[Rule]:
    attention, feed_forward = rf"{ours}.attentions.(\d+)", rf"{ours}.feed_forwards.(\d+)"
    layer = rf"{theirs}.layers.\1"
    return [
        Rule(f"{attention}.attention.query.", f"{layer}.attentions.0.attn.in_proj_", _query_rows),
        Rule(f"{attention}.attention.key_value.", f"{layer}.attentions.0.attn.in_proj_", _key_and_value_rows),
        Rule(f"{attention}.attention.output", f"{layer}.attentions.0.attn.out_proj"),
        Rule(f"{attention}.residual.norm", f"{layer}.norms.0"),
        Rule(f"{feed_forward}.mlp.0", f"{layer}.ffns.0.layers.0.0"),
        Rule(f"{feed_forward}.mlp.2", f"{layer}.ffns.0.layers.1"),
        Rule(f"{feed_forward}.residual.norm", f"{layer}.norms.1"),
    ]


def _grid_encoder(ours: str, stack: str) -> list[Rule]:
    rules = [
        Rule(f"{ours}.backbone.embedder.embedder.convolution", "backbone.conv1"),
        Rule(f"{ours}.backbone.embedder.embedder.normalization", "backbone.bn1"),
        Rule(f"{ours}.projection.weight", "neck.input_proj.weight", lambda tensor, _: tensor.flatten(1)),
        Rule(f"{ours}.projection.bias", "neck.input_proj.bias"),
        *_stack(f"{ours}.region_encoder", stack),
    ]
    for stage in range(4):  # torchvision counts stages and convolutions from 1
        block, theirs = (
            rf"{ours}.backbone.encoder.stages.{stage}.layers.(\d+)",
            rf"backbone.layer{stage + 1}.\1",
        )
        for place, (kind, name) in enumerate([("convolution", "conv"), ("normalization", "bn")]):
            rules.append(Rule(f"{block}.shortcut.{kind}", f"{theirs}.downsample.{place}"))
            rules += [
                Rule(f"{block}.layer.{index}.{kind}", f"{theirs}.{name}{index + 1}") for index in range(3)
            ]
    return rules


def _bert_attention(attention: str, residual: str, theirs: str) -> list[Rule]:
    ours = r"decoder.layers.(\d+)"
    return [
        Rule(f"{ours}.{attention}.query", f"{_LAYER}.{theirs}.self.query"),
        Rule(f"{ours}.{attention}.key_value", f"{_LAYER}.{theirs}.self.{{key,value}}"),
        Rule(f"{ours}.{attention}.output", f"{_LAYER}.{theirs}.output.dense"),
        Rule(f"{ours}.{residual}.norm", f"{_LAYER}.{theirs}.output.LayerNorm"),
    ]


NAVIGATOR_RULES = [
    *_grid_encoder("grid_encoder", "neck.region_encoder"),
    *_stack("history_encoder", "neck.time_encoder"),
    *_stack("decoder", "navi_head.decoder"),
    Rule("history_positions", "neck.time_encode_positional_encoding.seq_embed", _first_rows),
    Rule("decoder_positions", "navi_head.decode_positional_encoding.seq_embed", _first_rows),
    Rule("action_projection", "camerainfo_proj"),
    Rule("fusion", "img_camerainfo_fusion"),
    Rule("decoder.norm", "navi_head.decoder.post_norm"),
    Rule("direction_head", "navi_head.{fb_move,rl_move,ud_move,yaw,pitch}_fc_cls"),
    Rule("magnitude_head.0", "navi_head.reg_ffn.layers.0.0"),
    Rule("magnitude_head.2", "navi_head.reg_ffn.layers.1"),
    Rule("magnitude_head.4", "navi_head.fc_reg"),
]

CAPTIONER_RULES = [
    *_grid_encoder("scene_encoder.grid_encoder", CAPTIONER_STACK),
    *_bert_attention("self_attention.attention", "self_attention.residual", "attention"),
    *_bert_attention("cross_attentions.region", "cross_residuals.region", "crossattention_1"),
    *_bert_attention("cross_attentions.trajectory", "cross_residuals.trajectory", "crossattention_2"),
    Rule(r"decoder.layers.(\d+).feed_forward.mlp.0", f"{_LAYER}.intermediate.dense"),
    Rule(r"decoder.layers.(\d+).feed_forward.mlp.2", f"{_LAYER}.output.dense"),
    Rule(r"decoder.layers.(\d+).feed_forward.residual.norm", f"{_LAYER}.output.LayerNorm"),
    Rule("decoder.words", f"{BERT}.embeddings.word_embeddings"),
    Rule("decoder.positions", f"{BERT}.embeddings.position_embeddings", _first_rows),
    Rule("decoder.embedding_norm.0", f"{BERT}.embeddings.LayerNorm"),
    Rule("decoder.transform.1", f"{_HEAD}.transform.dense"),
    Rule("decoder.transform.3", f"{_HEAD}.transform.LayerNorm"),
    Rule("decoder.word_bias", f"{_HEAD}.bias"),
]


def source_of(key: str, rules: Sequence[Rule]) -> WeightSource:
    for rule in rules:
        if match := re.match(rule.ours.replace(".", r"\."), key):
            theirs = match.expand(rule.theirs) + key[match.end() :]
            if choice := re.search(r"\{(.*)\}", theirs):
                return WeightSource(
                    tuple(theirs.replace(choice[0], name) for name in choice[1].split(",")), rule.cut
                )
            return WeightSource((theirs,), rule.cut)
    raise LookupError(f"no rule says where {key} comes from")
