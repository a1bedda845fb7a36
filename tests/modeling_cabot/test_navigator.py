import math

import pytest
import torch
from torch.testing import assert_close

from modeling_cabot.actions import join_actions, split_actions

SCALES = (1.6, 1.6, 1.6, 360.0, 180.0)
TABLE_4 = [{}, {"action_history": False}, {"action_history": False, "history_encoder": False}]


def test_actions_split_into_the_papers_classes_and_magnitudes():
    actions = torch.tensor([[0.8, 0.4, -1.6, 90, -45], [-3.2, -0.4, 1e-9, -36, 18]])
    directions, magnitudes = split_actions(actions, SCALES)
    assert directions.tolist() == [[1, 2, 2, 1, 2], [2, 1, 0, 2, 1]]
    assert_close(magnitudes, torch.tensor([[0.5, 0.25, 1, 0.25, 0.25], [1, 0.25, 0, 0.1, 0.1]]))
    assert_close(join_actions(directions, magnitudes, SCALES)[0], actions[0])


def test_no_later_view_or_action_reaches_an_earlier_output(model, views, actions):
    before = model.navigator(**views, actions=actions).direction_logits[0]
    views["pixel_values"][0, 2:] = views["pixel_values"][2, :2]
    after = model.navigator(**views, actions=actions).direction_logits[0]
    assert_close(after[:2], before[:2])
    assert not torch.allclose(after[2], before[2], atol=1e-3)

    actions[0, 2:] *= -1  # taken after view 2, so view 3 is the first to know
    last = model.navigator(**views, actions=actions).direction_logits[0]
    assert_close(last[:3], after[:3])
    assert not torch.allclose(last[3], after[3], atol=1e-3)


def test_without_action_history_actions_change_nothing(make_model, views, actions):
    navigator = make_model("paper", {"action_history": False}).navigator
    assert_close(navigator(**views, actions=actions).magnitudes, navigator(**views).magnitudes)


def test_padding_and_batch_mates_change_nothing(model, processor, flights, views, actions):
    views["pixel_values"][~views["view_mask"]] = torch.nan
    together = model.navigator(**views, labels=actions)
    total = 0
    for row, flight in enumerate(flights):
        alone = model.navigator(**processor(images=flight), labels=actions[[row], : len(flight)])
        assert_close(together.magnitudes[row, : len(flight)], alone.magnitudes[0], atol=1e-4, rtol=0)
        total += alone.loss * len(flight)
    assert_close(together.loss, total / 9, atol=1e-3, rtol=0)


@pytest.mark.parametrize("switches", TABLE_4)
@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_steps_agree_with_whole_trajectories_that_end_at_different_times(make_model, views, preset, switches):
    navigator = make_model(preset, switches).navigator
    encoded = []
    hook = navigator.grid_encoder.register_forward_hook(lambda _, inputs, __: encoded.append(len(inputs[0])))
    stepped, state, flying = torch.zeros(3, 4, 5), None, [0, 1, 2]
    for view in range(4):
        going = [row for row in flying if views["view_mask"][row, view]]
        state = state and state.select([flying.index(row) for row in going])
        stepped[going, view], state = navigator.step(views["pixel_values"][going, view], state)
        flying = going
    hook.remove()
    assert sum(encoded) == 9  # each view once
    assert stepped.any()
    whole = navigator(**views, actions=stepped).actions
    assert_close(stepped[views["view_mask"]], whole[views["view_mask"]], atol=1e-2, rtol=1e-4)


def test_a_step_can_be_told_what_was_really_done(model, views, actions):
    _, state = model.navigator.step(views["pixel_values"][:, 0])
    second, _ = model.navigator.step(views["pixel_values"][:, 1], state, actions[:, 0])
    assert_close(second, model.navigator(**views, actions=actions).actions[:, 1], atol=1e-2, rtol=1e-4)


@pytest.mark.parametrize(("authors_layers", "layers"), [(True, 1), (False, 2)])
def test_the_loss_of_a_worked_example(make_model, processor, flights, authors_layers, layers):
    navigator = make_model("paper", {"authors_layers": authors_layers}).navigator.requires_grad_(False)
    navigator.direction_head.weight.zero_()
    navigator.direction_head.bias.copy_(torch.tensor([0.5, 0.25, 0.25] * 5).log())
    for weight in navigator.magnitude_head.parameters():
        weight.zero_()  # every magnitude is then a half
    labels = torch.tensor([[[0.8, 0.4, 0, 90, -45], [0, 0, 0, 0, 0]]])
    move = 9 * math.log(2) + 2 * (0 + 0.25 + 0.5 + 0.25 + 0.25)
    stop = 5 * math.log(2) + 2 * 2.5
    loss = navigator(**processor(images=flights[1]), labels=labels).loss
    assert float(loss) == pytest.approx(layers * (move + stop) / 2)  # two steps


def test_attention_weights_are_causal(model, views, actions):
    assert model.navigator(**views, actions=actions).attentions is None
    first, _ = model.navigator(**views, actions=actions, output_attentions=True).attentions
    assert_close(first.sum(-1), torch.ones(3, 2, 4))
    assert not first.triu(1).any()


def test_misuse_is_explained(make_model, views):
    navigator = make_model("paper", {"max_views": 1}).navigator
    with pytest.raises(ValueError, match="needs the `actions`"):
        navigator(**views)
    _, state = navigator.step(views["pixel_values"][:, 0])
    with pytest.raises(ValueError, match="at most 1 views"):
        navigator.step(views["pixel_values"][:, 1], state)
