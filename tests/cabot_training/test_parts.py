import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from cabot_training import StageSettings
from cabot_training.batches import SampleOrder
from cabot_training.data.labels import object_attributes
from cabot_training.data.shards import Shards, make_shards
from cabot_training.data.view_bank import augment
from cabot_training.data.words import word_tokenizer
from cabot_training.optimizers import Muon, build_optimizers, rate_factor
from cabot_training.stages.box_scores import average_precisions, match_boxes


@given(st.integers(0, 99), st.integers(1, 9), st.integers(1, 20))
def test_every_epoch_holds_each_sample_once(seed, batch_size, count):
    drawn = [index for step in range(count) for index in SampleOrder(seed, batch_size, count)[step]]
    assert np.sort(np.reshape(drawn, (batch_size, count))).tolist() == [list(range(count))] * batch_size


def test_schedules():
    assert [rate_factor(StageSettings(schedule="drop"), step, 150) for step in (0, 99, 100)] == [1, 1, 0.1]
    assert [rate_factor(StageSettings(schedule="linear"), step, 4) for step in range(4)] == [
        1,
        0.75,
        0.5,
        0.25,
    ]
    assert [rate_factor(StageSettings(warmup_steps=3), step, 9) for step in range(5)] == [
        0.25,
        0.5,
        0.75,
        1,
        1,
    ]


def test_a_backbone_learns_slower_and_biases_do_not_decay():
    model = torch.nn.ModuleDict(
        {"backbone": torch.nn.Linear(2, 2), "head": torch.nn.Linear(2, 2, bias=False)}
    )
    (optimizer,) = build_optimizers(
        model, StageSettings(learning_rate=1, backbone_rate=0.1, weight_decay=0.5)
    )
    assert [(group["lr"], group["weight_decay"]) for group in optimizer.param_groups] == [
        (0.1, 0.5),
        (0.1, 0),
        (1, 0.5),
    ]


def test_muon_steps_along_the_orthogonalised_gradient():
    weight = torch.nn.Parameter(torch.zeros(25, 4))
    weight.grad = torch.randn(25, 4, generator=torch.Generator().manual_seed(0)) * torch.tensor([1, 2, 5, 20])
    Muon([{"params": [weight], "lr": 1.0, "weight_decay": 0.0}]).step()
    left, _, right = torch.linalg.svd(weight.grad, full_matrices=False)
    torch.testing.assert_close(-left.T @ weight.data @ right.T, torch.eye(4), atol=0.35, rtol=0)


def test_average_precision_of_a_worked_example():
    first, second, third = torch.tensor([[0, 0, 0.2, 0.2], [0.5, 0.5, 0.7, 0.7], [0.8, 0, 1, 0.2]])
    # In order of score: right, the same object again, right, and the third object under the wrong label.
    matches = match_boxes(
        torch.stack([third, second + 0.01, first, first]),
        torch.tensor([0.1, 0.5, 0.7, 0.9]),
        torch.zeros(4),
        torch.stack([first, second, third]),
        torch.tensor([0, 0, 1]),
    )
    assert average_precisions([matches]) == pytest.approx({0: (1 + 2 / 3) / 2, 1: 0})


def test_boxes_are_mirrored_with_their_pictures():
    pictures = np.zeros((8, 10, 10, 3), np.uint8)
    pictures[:, 2:5, 1:4] = 255
    boxes = np.tile(np.float32([[0.1, 0.2, 0.4, 0.5], [0, 0, 0, 0]]), (8, 1, 1))
    pixel_values, boxes = augment(pictures, boxes, np.random.default_rng(0))
    assert len(boxes[:, 0, 0].unique()) == 2
    assert not boxes[:, 1].any()
    for picture, (left, top, right, bottom) in zip(
        pixel_values, (10 * boxes[:, 0]).round().int(), strict=True
    ):
        assert (picture[:, top:bottom, left:right] > 0).sum() == (picture > 0).sum() == 27


def test_only_missing_shards_are_made(tmp_path):
    made = []

    def make(items):
        made.extend(items)
        return {"squares": np.square(items)}

    make_shards(tmp_path, range(2), 2, make, "")
    shards = Shards(make_shards(tmp_path, range(5), 2, make, ""))
    assert made == [0, 1, 2, 3, 4]
    assert (len(shards), shards.stack([4, 0, 3])["squares"].tolist()) == (5, [16, 0, 9])


def test_attributes_say_what_an_object_rests_on():
    plain = {"colour": "red", "material": None, "shape": None, "parts": []}
    table = plain | {"material": "wood", "parts": [{"name": "legs", "colour": "black"}]}
    facts = {"objects": [table, plain], "relations": [[0, "on", -1], [1, "on", 0], [1, "near", 0]]}
    assert object_attributes(facts) == [
        {"material:wood", "part:legs", "part 1 colour:black", "on floor"}
        | {"feature:legs", "feature colour:black"},
        {"on base"},
    ]


def test_the_word_tokenizer_keeps_the_commonest_words():
    tokenizer = word_tokenizer(["A mug, a mug.", "A shoe."], limit=3)
    assert tokenizer.tokenize("A mug. Shoe") == ["a", "mug", ".", "[UNK]"]
