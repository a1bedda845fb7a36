"""Reading a user's picture as it is meant to be seen, whatever its format and colour mode."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from datasets_etcap.errors import InputError

MAX_PIXELS = 120_000_000
MAX_BYTES = 256_000_000
# Named, because Pillow would otherwise hand PostScript to an outside interpreter.
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "TGA", "ICO")
# The model sees 256 pixels a side, so more than this only costs memory.
KEPT_SIDE = 1024
BACKDROP = (170, 170, 170, 255)  # shows through transparency; near the simulator's floor


def read_picture(
    path: str | Path, max_pixels: int = MAX_PIXELS, max_bytes: int = MAX_BYTES, name: str | None = None
) -> Image.Image:
    """The picture upright, in RGB, and at most 1,024 pixels a side. Errors call it `name`, or by its path."""
    path = Path(path)
    name = name or str(path)
    if not path.is_file():
        raise InputError(f"{name}: {'is a folder, not a picture' if path.is_dir() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{name}: larger than the limit of {max_bytes / 1e6:g} MB for a picture")
    too_large = InputError(f"{name}: more than the limit of {max_pixels / 1e6:g} megapixels")
    try:
        # Pillow warns of sizes that are within our limit, and of damaged metadata that it gets past.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > max_pixels:
                raise Image.DecompressionBombError
            picture.draft(None, (KEPT_SIDE, KEPT_SIDE))
            ImageOps.exif_transpose(picture, in_place=True)
            upright = _to_rgb(picture)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not a picture in a known format ({', '.join(FORMATS)})") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name}: the picture cannot be read ({error})") from error
    upright.thumbnail((KEPT_SIDE, KEPT_SIDE))
    return upright


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode == "F" or picture.mode.startswith("I"):
        picture = _to_eight_bits(picture)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, BACKDROP), picture.convert("RGBA"))
    return picture.convert("RGB")


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit picture white."""
    values = np.nan_to_num(np.asarray(picture, dtype=np.float32), posinf=0, neginf=0)
    peak = float(values.max())
    # Floats and 32-bit integers declare no white, so it is the first customary one that holds the peak.
    whites = (65535,) if picture.mode.startswith("I;16") else (1, 255, 65535, peak)
    white = next(white for white in whites if peak <= white)
    return Image.fromarray((values.clip(0) * (255 / white)).round().astype(np.uint8))
