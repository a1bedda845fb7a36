"""Reading a user's picture as it is meant to be seen, whatever its format and colour mode."""

import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from datasets_etcap.errors import InputError

MAX_PIXELS = 120_000_000
MAX_BYTES = 256_000_000
# Named, because Pillow would otherwise hand PostScript to an outside interpreter.
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "TGA", "ICO")
KEPT_SIDE = 1024  # our own finder sees 256 pixels a side, so more only costs memory
FULL_SIDE = 4096  # for crops of photographs: a phone's 12 megapixels stay whole
INSTALL_MEDIA = "pip install 'explore-and-tell[media]'"
BACKDROP = (170, 170, 170, 255)  # shows through transparency; near the simulator's floor

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_CUSTOMARY_WHITES = (1, 255, 65535)
_OVERSHOOT = 1.5  # resampling, sharpening and highlights go past white
_DIMMEST = 1 / 16  # of white, for a picture's bright parts
_NO_DATA = 1e30  # the largest floats mark missing pixels
_SAMPLES = 1_000_000


class MissingDecoderError(InputError):
    """The file may be sound, but reading it needs the `media` extra."""


def read_picture(
    path: str | Path,
    max_pixels: int = MAX_PIXELS,
    max_bytes: int = MAX_BYTES,
    name: str | None = None,
    side: int = KEPT_SIDE,
) -> Image.Image:
    """The picture upright, in RGB, and at most `side` pixels a side. Errors call it `name`, or by its path."""
    path = Path(path)
    name = name or str(path)
    if not path.is_file():
        raise InputError(f"{name}: {'is a folder, not a picture' if path.is_dir() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{name}: larger than the limit of {max_bytes / 1e6:g} MB for a picture")
    too_large = InputError(f"{name}: more than the limit of {max_pixels / 1e6:g} megapixels")
    formats = _heic_formats(name) if is_heic(path) else FORMATS
    try:
        # Pillow warns of sizes that are within our limit, and of damaged metadata that it gets past.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as picture:
            if picture.width * picture.height > max_pixels:
                raise Image.DecompressionBombError
            picture.draft(None, (side, side))
            ImageOps.exif_transpose(picture, in_place=True)
            upright = _to_rgb(picture)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        with path.open("rb") as file:
            if file.read(4) in _TIFF_STARTS:
                raise InputError(
                    f"{name}: a TIFF that is damaged, or holds floating-point colour or 16- or 64-bit floats, "
                    "which cannot be read; save it with 8 or 16 bits a channel"
                ) from None
        raise InputError(f"{name}: not a picture in a known format ({', '.join(FORMATS)}, HEIC)") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{name}: the picture cannot be read ({error})") from error
    upright.thumbnail((side, side))
    return upright


def is_heic(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(32)
    return start[4:8] == b"ftyp" and any(brand in start[8:] for brand in _HEIC_BRANDS)


def _heic_formats(name: str) -> tuple[str, ...]:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise MissingDecoderError(f"{name}: reading HEIC needs an extra: {INSTALL_MEDIA}") from None
    register_heif_opener()
    return ("HEIF",)


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode == "F" or picture.mode.startswith("I"):
        picture = _to_eight_bits(picture)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, BACKDROP), picture.convert("RGBA"))
    return picture.convert("RGB")


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit picture white."""
    values = np.array(picture, dtype=np.float32)
    values[~(np.abs(values) < _NO_DATA)] = 0
    black, white = (0, 65535) if picture.mode.startswith("I;16") else _black_and_white(values)
    levels = ((values.clip(black, white) - black) / (white - black) * 255).round().astype(np.uint8)
    # Pillow inverts such TIFFs only up to 8 bits.
    white_is_zero = (
        picture.format == "TIFF" and picture.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
    )
    return Image.fromarray(255 - levels if white_is_zero else levels)


def _black_and_white(values: np.ndarray) -> tuple[float, float]:
    """Floats and 32-bit integers declare no range, so it is judged from most pixels, and never from a few."""
    sample = values.ravel()[:: values.size // _SAMPLES + 1]
    lit = sample[sample > 0]
    bright = float(np.quantile(lit, 0.99, method="lower")) if lit.size else 0.0
    white = next((white for white in _CUSTOMARY_WHITES if bright <= white * _OVERSHOOT), bright)
    if _OVERSHOOT < bright < white * _DIMMEST:
        white = bright  # a scale of its own, such as high dynamic range or 12 bits
    # A network's input is centred on 0. Values far below that mark missing pixels.
    is_centred = np.mean((sample < -white / 8) & (sample > -2 * white)) > 0.05
    return -white if is_centred else 0, white
