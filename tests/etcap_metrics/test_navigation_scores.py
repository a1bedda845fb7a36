import json
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from etcap_metrics import ScoreInputError, navigation_scores

EPISODE = {
    "positions": [[4, 0, 2], [3, 0, 2], [2, 1, 1]],
    "areas": [{}, {"table": 50, "floor": 9}, {"table": 300, "mug": 5}],
    "good_positions": [[2, 1, 1], [-2, 0, 1]],
    "good_areas": [{"table": 100, "mug": 10, "cap": 0, "floor": 900}, {}],
    "oracle_views": 2,
}


def flat(*colour):
    return np.full((8, 8, 3), colour, dtype=np.uint8)


def mean_colour(pictures):
    return np.array([np.asarray(picture).mean(axis=(0, 1)) for picture in pictures])


def test_the_released_scores_are_reproduced(reference):
    rows = list(map(json.loads, (reference / "navigation_scores.jsonl").read_text().splitlines()))
    result = navigation_scores(iter(rows))
    assert result.samples == [pytest.approx(row["expected"], abs=1e-7) for row in rows]
    assert result.scores["ne_l"] == pytest.approx(np.mean([row["expected"]["ne_l"] for row in rows]))


def test_a_worked_episode():
    result = navigation_scores([EPISODE])
    assert result.scores == pytest.approx({"ne": 1.5, "ne_l": 3, "ss": 0.5, "ss_l": 0.25})
    assert "needs images" in result.skipped["is"]


def test_poses_in_an_array_serve_as_positions():
    poses = np.hstack([EPISODE["positions"], np.full((3, 2), 180.0)])
    assert navigation_scores([EPISODE | {"positions": poses}]) == navigation_scores([EPISODE])


@pytest.mark.parametrize("oracle_views", [1, 6])
def test_an_agent_that_never_moves_is_scored_at_its_start(oracle_views):
    still = EPISODE | {"positions": [[4, 0, 2]], "areas": [{"mug": 10}], "oracle_views": oracle_views}
    assert navigation_scores([still]).scores == {"ne": 4, "ne_l": 4, "ss": 0.5, "ss_l": 0.5}


points = st.lists(st.tuples(*[st.floats(-4, 4)] * 3), min_size=1, max_size=13)


@given(points, points, st.integers(1, 13))
def test_the_penalty_is_finite_and_never_helps(positions, good_positions, oracle_views):
    episode = {"positions": positions, "good_positions": good_positions, "oracle_views": oracle_views}
    scores = navigation_scores([episode]).scores
    assert 0 <= scores["ne"] <= scores["ne_l"] < math.inf
    assert navigation_scores([episode | {"good_positions": good_positions + positions}]).scores["ne"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"positions": []}, "positions must list"),
        ({"good_positions": None}, "good_positions must list"),
        ({"positions": [[0, 0], [1, 1], [2, 2]]}, "not a finite"),
        ({"good_positions": [[0, 0, math.nan], [0, 0, 0]]}, "not a finite"),
        ({"areas": [{}]}, "each of the 3 positions, but has 1"),
        ({"areas": [{}, {}, {"mug": -1}]}, "impossible area"),
        ({"areas": [1, 2, 3]}, "must map categories"),
        ({"good_areas": None}, "both areas and good_areas"),
        ({"oracle_views": 0}, "oracle_views must be"),
    ],
)
def test_bad_episodes_are_refused_by_row(change, cause):
    with pytest.raises(ScoreInputError, match=f"row 2: .*{cause}"):
        navigation_scores([EPISODE, EPISODE | change])


@pytest.mark.parametrize("image", ["no-such-picture.png", np.zeros((8, 8, 3)), None])
def test_a_bad_image_is_refused_by_row(image):
    with pytest.raises(ScoreInputError, match="row 1: has an image that cannot be read"):
        navigation_scores(
            [EPISODE | {"images": [image] * 3, "good_images": [image] * 2}], encoder=mean_colour
        )


def test_image_similarity_takes_the_best_good_view_and_is_not_clipped():
    images = {
        "images": [flat(9, 9, 9), flat(30, 40, 0), flat(0, 0, 7)],
        "good_images": [flat(9, 0, 0), flat(0, 9, 0)],
    }
    result = navigation_scores([EPISODE | images], metrics="is", encoder=mean_colour)
    assert result.scores == pytest.approx({"is": -1, "is_l": -0.5})  # cosines 0.8 and 0
    assert result.notes == {"is_encoder": "mean_colour"}


@pytest.mark.parametrize("whole_model", [True, False])
def test_image_similarity_uses_clips_projected_embedding(tmp_path, whole_model):
    import torch
    from transformers import CLIPConfig, CLIPImageProcessorPil, CLIPModel, CLIPVisionModelWithProjection

    torch.manual_seed(0)
    tiny = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = CLIPConfig(text_config=tiny, vision_config=tiny | {"image_size": 8, "patch_size": 4})
    model = (CLIPModel(config) if whole_model else CLIPVisionModelWithProjection(config.vision_config)).eval()
    processor = CLIPImageProcessorPil(size={"shortest_edge": 8}, crop_size=8)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    pictures = list(
        map(Image.fromarray, np.random.default_rng(0).integers(256, size=(5, 8, 8, 3), dtype="u1"))
    )

    pixels = processor(images=pictures, return_tensors="pt").pixel_values
    vectors = model.visual_projection(model.vision_model(pixels).pooler_output).detach()
    cosines = torch.cosine_similarity(vectors[1:3, None], vectors[None, 3:], dim=-1)
    episode = EPISODE | {"images": pictures[:3], "good_images": pictures[3:]}
    result = navigation_scores([episode], encoder=str(tmp_path))
    assert result.scores["is"] == pytest.approx((cosines.amax(1).mean().item() - 0.7) / 0.3, abs=1e-5)
    assert result.notes == {"is_encoder": str(tmp_path)}


def test_an_encoder_that_cannot_load_skips_image_similarity_alone(tmp_path):
    episode = EPISODE | {"images": [flat(1, 2, 3)] * 3, "good_images": [flat(3, 2, 1)] * 2}
    for encoder, reason in [
        (str(tmp_path), "could not be loaded"),
        ("open_clip:ViT-B-32", "name its weights"),
    ]:
        result = navigation_scores([episode], encoder=encoder)
        assert reason in result.skipped["is"]
        assert list(result.scores) == ["ne", "ne_l", "ss", "ss_l"]
