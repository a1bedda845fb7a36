import math

import pytest
import torch
from torch.testing import assert_close

TABLE_3 = [
    {},
    {"region_attention": "end_view", "trajectory_attention": False},
    {"trajectory_attention": False},
    {"region_attention": "none"},
]


def words(token_ids):
    """Up to the end token: what follows is padding."""
    token_ids = token_ids.tolist()
    return token_ids[: token_ids.index(3) + 1] if 3 in token_ids else token_ids


def test_no_later_word_reaches_an_earlier_output(model, views, text):
    before = model.captioner(**views, **text).logits[0]
    text["input_ids"][0, 4:] = 7
    after = model.captioner(**views, **text).logits[0]
    assert_close(after[:4], before[:4])
    assert not torch.allclose(after[4], before[4], atol=1e-3)


@pytest.mark.parametrize("switches", TABLE_3)
@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_padding_and_batch_mates_change_nothing(
    make_model, processor, flights, views, text, preset, switches
):
    captioner = make_model(preset, captioner=switches).captioner
    views["pixel_values"][~views["view_mask"]] = torch.nan
    logits, written = captioner(**views, **text).logits, captioner.generate(**views)
    assert not torch.allclose(logits[0, 0], logits[1, 0], atol=1e-4)
    for row, flight in enumerate(flights):
        own, length = processor(images=flight), text["attention_mask"][row].sum()
        alone = captioner(**own, input_ids=text["input_ids"][[row], :length]).logits[0]
        assert_close(logits[row, :length], alone, atol=1e-3, rtol=0)
        assert words(written[row]) == words(captioner.generate(**own)[0])


@pytest.mark.parametrize("beams", [1, 3])
def test_cached_and_uncached_decoding_agree(model, views, beams):
    options = {"num_beams": beams, "return_dict_in_generate": True, "output_scores": True}
    lengths = []
    hook = model.captioner.decoder.register_forward_hook(
        lambda _, inputs, __: lengths.append(inputs[0].shape[1])
    )
    cached = model.generate(**views, **options)
    assert set(lengths) == {1}
    uncached = model.generate(**views, **options, use_cache=False)
    hook.remove()
    assert max(lengths) > 3
    assert cached.sequences.tolist() == uncached.sequences.tolist()
    assert_close(torch.stack(cached.scores), torch.stack(uncached.scores), atol=1e-3, rtol=0)


def test_paragraph_lengths_follow_the_config_unless_told_otherwise(model, views):
    hasty = {"sequence_bias": [[[3], 100.0]]}
    assert [len(words(row)) for row in model.generate(**views, **hasty)] == [6] * 3
    assert model.generate(**views, suppress_tokens=[3]).shape == (3, 10)
    assert model.generate(**views, max_new_tokens=2, min_new_tokens=2).shape == (3, 3)


def test_the_loss_of_a_worked_example(make_model, processor, flights):
    captioner = make_model("paper").captioner.requires_grad_(False)
    chances = torch.full((12,), 0.025)
    chances[3], chances[8] = 0.25, 0.5  # the end token and "mug"
    norm = captioner.decoder.transform[-1]
    norm.weight.zero_()
    norm.bias.copy_(torch.eye(12)[0])
    captioner.decoder.words.weight[:, 0] = chances.log()
    inputs = processor(images=flights[:2], text=["mug mug", "a"])
    right = (2 * math.log(2) + math.log(40) + 2 * math.log(4)) / 5
    uniform = (math.log(2) + math.log(4) + 10 * math.log(40)) / 12
    expected = pytest.approx(0.9 * right + 0.1 * uniform)
    assert float(captioner(**inputs, labels=inputs["input_ids"]).loss) == expected
    labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
    assert float(captioner(inputs["pixel_values"], inputs["view_mask"], labels=labels).loss) == expected


def test_the_two_poolings_are_equations_5_and_6(make_model):
    grids = torch.arange(6.0).view(1, 3, 2, 1)  # three views of two regions; the last is padding
    mask = torch.tensor([[True, True, False]])
    tokens = make_model("paper").captioner.scene_encoder(grids, mask)
    assert tokens.views[0, :2, 0].tolist() == [0.5, 2.5]
    assert tokens.regions[0, :, 0].tolist() == [1, 2]
    end_view = make_model("paper", captioner={"region_attention": "end_view"}).captioner.scene_encoder
    assert end_view(grids, mask).regions[0, :, 0].tolist() == [2, 3]


@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_the_end_view_row_sees_no_other_view(make_model, processor, flights, preset):
    captioner = make_model(preset, captioner=TABLE_3[1]).captioner
    whole, last = (
        captioner(**processor(images=part, text="a mug")).logits for part in (flights[0], flights[0][-1])
    )
    assert_close(whole, last, atol=1e-3, rtol=0)


def test_attention_weights_skip_padded_views(model, views, text):
    assert model.captioner(**views, **text).region_attentions is None
    output = model.captioner(**views, **text, output_attentions=True)
    for levels in zip(output.attentions, output.region_attentions, output.trajectory_attentions, strict=True):
        for weights in levels:
            assert_close(weights.sum(-1), torch.ones(3, 2, 9))
    assert torch.equal(output.trajectory_attentions[0].amax((1, 2)) > 0, views["view_mask"])


def test_features_of_single_views_can_be_kept_and_joined(model, processor, flights):
    captioner = model.captioner
    kept = torch.cat([captioner.perceive(**processor(images=picture)) for picture in flights[0]], 1)
    assert torch.equal(
        captioner.generate(view_features=kept), captioner.generate(**processor(images=flights[0]))
    )


def test_only_an_object_captioner_lists_objects(make_model, flights, views):
    captioner = make_model("compact").captioner
    for objects, flight in zip(captioner.detect(**views, threshold=0), flights, strict=True):
        assert [item.region for item in objects] == list(range(1, len(objects) + 1))
        assert objects
        assert all(item.view < len(flight) and item.category in ("table", "mug", "shoe") for item in objects)
    with pytest.raises(ValueError, match="regions='objects'"):
        make_model("paper").captioner.detect(**views)


def test_it_writes_when_nothing_is_found(make_model, views, text):
    captioner = make_model("compact").captioner
    captioner.scene_encoder.perception.config.score_threshold = 1.0
    assert captioner.detect(**views, threshold=0) == [[], [], []]
    assert captioner(**views, **text).logits.isfinite().all()
