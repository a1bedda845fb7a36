import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from modeling_cabot import CabotConfig, CabotModel
from modeling_cabot.layers import Transformer, causal_mask

ABLATIONS = [
    ({}, {}),
    ({"action_history": False}, {"region_attention": "end_view", "trajectory_attention": False}),
    ({"action_history": False, "history_encoder": False}, {"trajectory_attention": False}),
    ({"history_encoder": False}, {"region_attention": "none"}),
    ({}, {"pretrained_crop_encoder": False}),
]


def is_meant_to_train(name, config):
    if ".perception." in name:
        learns = not config.captioner_config.pretrained_crop_encoder
        return learns and ".crop_encoder." in name and "identity_head" not in name
    if ".backbone." in name and config.navigator_config.pretrained_backbone:
        return not any(part in name for part in ("embedder", "stages.0", "normalization"))
    return True


@pytest.mark.parametrize(("navigator", "captioner"), ABLATIONS)
@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_every_weight_meant_to_train_gets_a_gradient(
    make_model, views, text, actions, preset, navigator, captioner
):
    model = make_model(preset, navigator, captioner).train()
    counts = torch.ones(3, 3, dtype=torch.long)
    writing = model.captioner(**views, **text, labels=text["input_ids"], category_counts=counts).loss
    (writing + model.navigator(**views, labels=actions).loss).backward()
    learning = {
        name for name, weight in model.named_parameters() if weight.grad is not None and weight.grad.any()
    }
    assert learning == {name for name, weight in model.named_parameters() if weight.requires_grad}
    assert learning == {name for name, _ in model.named_parameters() if is_meant_to_train(name, model.config)}


def test_frozen_parts_stay_frozen_after_loading(make_model, views, text, actions, tmp_path):
    make_model("paper").save_pretrained(tmp_path)
    model = CabotModel.from_pretrained(tmp_path).train()
    statistics = [buffer.clone() for buffer in model.buffers()]
    model(**views, **text, actions=actions)
    assert_close(list(model.buffers()), statistics)
    for name, weight in model.named_parameters():
        assert weight.requires_grad == is_meant_to_train(name, model.config), name


def test_the_cascades_loss_is_the_sum_of_its_halves(model, views, text, actions):
    output = model(**views, **text, labels=text["input_ids"], action_labels=actions)
    writing = model.captioner(**views, **text, labels=text["input_ids"]).loss
    assert_close(output.loss, writing + model.navigator(**views, labels=actions).loss)
    assert model(**views, **text).loss is None


def test_no_tensor_is_made_on_the_default_device(model, views, text, actions):
    """A stand-in for a GPU: the model is then on another device than the default, which holds no values."""
    expected = model.generate(**views, num_beams=1)
    with torch.device("meta"):
        loss = model(**views, **text, labels=text["input_ids"], action_labels=actions).loss
        _, state = model.navigator.step(views["pixel_values"][:, 0])
        stepped, _ = model.navigator.step(views["pixel_values"][:1, 1], state.select([0]))
        written = model.generate(**views, num_beams=1)  # transformers' beam search copies from there
    assert loss.isfinite()
    assert stepped.isfinite().all()
    assert torch.equal(written, expected)


@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_it_runs_in_half_precision(make_model, views, text, actions, preset):
    model, inputs = (
        make_model(preset),
        {**views, **text, "labels": text["input_ids"], "action_labels": actions},
    )
    exact = model(**inputs).loss.item()
    with torch.autocast("cpu", torch.bfloat16):
        assert model(**inputs).loss.item() == pytest.approx(exact, rel=0.1)
    model.to(torch.bfloat16)
    assert model(**inputs).loss.item() == pytest.approx(exact, rel=0.1)
    assert len(model.generate(**views)) == len(model.navigator.step(views["pixel_values"][:, 0])[0]) == 3


@pytest.mark.parametrize("pre_norm", [False, True])
def test_a_causal_layer_equals_torchs_own(pre_norm):
    torch.manual_seed(0)
    ours = Transformer(1, 8, 2, 16, 0.0, pre_norm).requires_grad_(False)
    theirs = nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu", batch_first=True, norm_first=pre_norm)
    attention = ours.attentions[0].attention
    theirs.self_attn.in_proj_weight.data = torch.cat([attention.query.weight, attention.key_value.weight])
    theirs.self_attn.in_proj_bias.data = torch.cat([attention.query.bias, attention.key_value.bias])
    theirs.self_attn.out_proj = attention.output
    theirs.linear1, _, theirs.linear2 = ours.feed_forwards[0].mlp
    states = torch.randn(2, 5, 8)
    expected = theirs(states, nn.Transformer.generate_square_subsequent_mask(5))
    assert_close(ours(states, causal_mask(5, 0, states.device))[0][0], ours.norm(expected))


def test_a_decoder_layer_without_the_authors_norms_is_equations_7_to_10(make_model):
    decoder = make_model("paper", captioner={"authors_layers": False}).captioner.decoder
    layer, words, mask = decoder.layers[0], torch.randn(1, 4, 12), causal_mask(4, 0, torch.device("cpu"))
    tokens = {"region": torch.randn(1, 6, 8), "trajectory": torch.randn(1, 3, 8)}
    states = total = layer.self_attention(words, mask, None, False)[0]
    for level, attention in layer.cross_attentions.items():
        parts = attention.query(states), *attention.key_value(tokens[level]).chunk(2, -1)
        read = functional.scaled_dot_product_attention(
            *(part.view(-1, 2, 6).transpose(0, 1) for part in parts)
        )
        total = total + attention.output(read.transpose(0, 1).flatten(1))
    memories = {
        level: (decoder.remember(level, part), torch.ones(part.shape[:2], dtype=torch.bool))
        for level, part in tokens.items()
    }
    expected = layer.feed_forward(layer.cross_residual.norm(total))
    assert_close(layer(words, mask, memories, None, False)[0], expected, atol=1e-4, rtol=0)


def test_the_paper_preset_has_the_papers_sizes():
    with torch.device("meta"):
        model = CabotModel(CabotConfig.from_preset("paper"))
    navigator, captioner = model.navigator, model.captioner
    for encoder in (navigator.grid_encoder, captioner.scene_encoder.grid_encoder):
        assert encoder.backbone.num_parameters() == 23_508_032  # ResNet-50 without its classifier
        # Two of DETR's encoder layers.
        assert sum(weight.numel() for weight in encoder.region_encoder.parameters()) == 2 * 1_315_072
    assert navigator.fusion.weight.shape == (256, 256 + 128)
    assert (len(navigator.history_encoder.attentions), len(navigator.decoder.attentions)) == (1, 2)
    assert captioner.decoder.words.weight.shape == (30_524, 768)  # BERT's, with [DEC] and [ENC]
    assert [layer.feed_forward.mlp[0].out_features for layer in captioner.decoder.layers] == [3072] * 2


@pytest.mark.parametrize(
    ("navigator", "captioner", "complaint"),
    [
        ({"region_heads": 7}, {}, "region_size=256 cannot be split into 7"),
        ({"decoder_layers": 0}, {}, "decoder_layers must be a whole number from 1, not 0"),
        ({"dropout": 1.5}, {}, "dropout must be"),
        ({"action_scales": [1.0]}, {}, "five positive numbers"),
        ({}, {"regions": "boxes"}, "one of 'grid', 'objects', not 'boxes'"),
        ({}, {"region_attention": "none", "trajectory_attention": False}, "would see nothing"),
    ],
)
def test_a_bad_config_is_refused(navigator, captioner, complaint):
    with pytest.raises(ValueError, match=complaint):
        CabotConfig.from_preset("paper", navigator, captioner)
