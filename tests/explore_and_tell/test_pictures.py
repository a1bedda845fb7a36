import struct

import numpy as np
import pytest
from PIL import ExifTags, Image

from datasets_etcap.errors import InputError
from explore_and_tell.pictures import read_picture

RAMP = np.tile(np.linspace(0, 1, 32, dtype=np.float32), (32, 1))


def levels(tmp_path, values, **options):
    Image.fromarray(values).save(tmp_path / "picture.tiff", **options)
    return np.asarray(read_picture(tmp_path / "picture.tiff"))[..., 0]


@pytest.mark.parametrize("white", [1, 4, 255, 1023, 4095, 65535, 1e6])
@pytest.mark.parametrize("stray", [1.02, 300, -0.1, -9999, np.nan, np.inf])
def test_a_few_stray_pixels_do_not_change_the_rest(tmp_path, white, stray):
    values = RAMP * white
    values[0, :3] = stray * white
    np.testing.assert_allclose(levels(tmp_path, values)[1:], RAMP[1:] * 255, atol=1)


@pytest.mark.parametrize("white", [1, 255, 65535])
@pytest.mark.parametrize("exposure", [0.2, 1.3])
def test_a_dim_or_overexposed_picture_keeps_its_look(tmp_path, white, exposure):
    expected = (RAMP * exposure).clip(max=1) * 255
    np.testing.assert_allclose(levels(tmp_path, RAMP * exposure * white), expected, atol=1)


@pytest.mark.parametrize("marker", [-9999, -3.4e38, 3.4e38, np.nan])
def test_a_region_without_data_is_black(tmp_path, marker):
    values, expected = RAMP.copy(), RAMP * 255
    values[:16], expected[:16] = marker, 0
    np.testing.assert_allclose(levels(tmp_path, values), expected, atol=1)


def test_a_small_object_on_black_sets_the_range(tmp_path):
    values = np.zeros_like(RAMP)
    assert not levels(tmp_path, values).any()
    values[0, :3] = 40, 100, 200
    np.testing.assert_array_equal(levels(tmp_path, values), values)


def test_values_centred_on_zero_keep_their_dark_half(tmp_path):
    np.testing.assert_allclose(levels(tmp_path, RAMP * 2 - 1), RAMP * 255, atol=1)


def test_white_may_be_zero(tmp_path):
    tags = {ExifTags.Base.PhotometricInterpretation: 0}
    np.testing.assert_allclose(levels(tmp_path, 1 - RAMP, tiffinfo=tags), RAMP * 255, atol=1)


def test_floating_point_colour_is_refused_by_name(tmp_path):
    # One RGB pixel of three 32-bit floats, which Pillow can neither read nor write.
    tags = {256: 1, 257: 1, 258: 32, 262: 2, 273: 8, 277: 3, 279: 12, 339: 3}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    start = struct.pack("<4sI3fH", b"II*\0", 20, 1, 0.5, 0, len(tags))
    (tmp_path / "colour.tiff").write_bytes(start + entries + bytes(4))
    with pytest.raises(InputError, match=r"colour\.tiff: .*floating-point colour.*save it with 8 or 16 bits"):
        read_picture(tmp_path / "colour.tiff")
