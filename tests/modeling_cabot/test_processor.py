import numpy as np
import pytest
import torch
from PIL import Image
from torch.testing import assert_close

MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def colours(processor, picture):
    """What the model is shown, back in (H, W, 3) from 0 to 255."""
    return 255 * (processor(images=picture)["pixel_values"][0, 0].permute(1, 2, 0) * STD + MEAN)


def test_pictures_get_imagenets_normalisation(processor, flights):
    assert_close(colours(processor, flights[0][0]), torch.tensor(flights[0][0]).float(), atol=1e-3, rtol=0)


def test_one_picture_one_flight_or_a_batch(processor, flights):
    assert processor(images=flights[0][0])["pixel_values"].shape == (1, 1, 3, 32, 32)
    assert processor(images=np.stack(flights[0]))["pixel_values"].shape == (1, 4, 3, 32, 32)
    assert processor(images=flights)["view_mask"].int().tolist() == [[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 0]]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "CMYK", "F", "I;16"])
def test_every_colour_mode_shows_the_same_grey(processor, mode):
    picture = Image.new("RGB", (50, 50), (102,) * 3)
    picture = (
        Image.fromarray(np.full((50, 50), 102 * 257, np.uint16)) if mode == "I;16" else picture.convert(mode)
    )
    assert_close(colours(processor, picture), torch.full((32, 32, 3), 102.0), atol=0.01, rtol=0)


def test_a_wide_or_transparent_picture_is_filled_with_grey(processor):
    wide = colours(processor, Image.new("RGB", (200, 100), "red")).round()
    assert wide[:, 0, 1].tolist() == [170] * 8 + [0] * 16 + [170] * 8
    assert colours(processor, Image.new("RGBA", (9, 9), (255, 0, 0, 0))).round().unique().tolist() == [170]


def test_paragraphs_come_back_with_capitals_and_spacing(processor):
    paragraphs = ["A red mug. A table.", "A mug."]
    assert processor.batch_decode(processor(text=paragraphs)["input_ids"]) == paragraphs


@pytest.mark.parametrize("images", [[], [[]], ["a.png"], np.zeros((4, 4, 3))])
def test_what_is_no_flight_is_refused(processor, images):
    with pytest.raises(ValueError, match="uint8"):
        processor(images=images)
