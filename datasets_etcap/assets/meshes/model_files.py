"""The files of one model: the mesh, what it refers to, and a hash of them all."""

import codecs
import hashlib
import io
import logging
import posixpath
import re
from functools import lru_cache

import numpy as np
from PIL import Image

from datasets_etcap.assets.meshes.containers import Container, inner_name
from datasets_etcap.errors import InputError, first_line

MAX_TRIANGLES = 1_000_000
MAX_TEXTURE_PIXELS = 8192 * 8192
KEPT_TEXTURE_SIDE = 1024

_PICTURE_FORMATS = ("PNG", "JPEG", "MPO", "BMP", "GIF", "TGA", "TIFF", "WEBP")

logger = logging.getLogger(__name__)


def decode(data: bytes) -> str:
    """Text as any editor or exporter saved it, with plain newlines."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@lru_cache(maxsize=4096)
def _warn_once(message: str) -> None:
    logger.warning("warning: %s", message)


class ModelFiles:
    def __init__(self, container: Container, member: str) -> None:
        self.path = container.path / member
        self._container = container
        self._folder = posixpath.dirname(member)
        self._hashes: set[bytes] = set()
        content = self._read(member)
        if content is None:
            is_link = self.path.is_symlink()
            raise self.error("is a link that leads out of its folder" if is_link else "no such file")
        self.content = content

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def warn(self, cause: str) -> None:
        _warn_once(f"{self.path}: {cause}")

    def check_triangles(self, count: int) -> None:
        if count > MAX_TRIANGLES:
            raise self.error(f"has {count:,} triangles, over the limit of {MAX_TRIANGLES:,}")

    def digest(self) -> bytes:
        """A hash of every file read so far, whatever their order and line endings."""
        return hashlib.sha256(b"".join(sorted(self._hashes))).digest()

    def referenced(self, what: str, *names: str) -> bytes | None:
        """The first of `names` that lies with the mesh. If none does, a warning says so."""
        paths = [posixpath.join(self._folder, name.replace("\\", "/")) for name in names]
        # Exporters often write a path on the author's machine, and ship the file beside the mesh.
        beside = [posixpath.join(self._folder, posixpath.basename(path)) for path in paths]
        for path in paths + beside:
            if (content := self._read(path)) is not None:
                return content
        fault = "is missing" if inner_name(names[0]) else "lies outside the model's folder and is not read"
        self.warn(f"its {what} {names[0]!r} {fault}; using plain colour")
        return None

    def texture(self, picture: bytes | Image.Image, name: str) -> np.ndarray | None:
        """(height, width, 3) uint8, or None with a warning if the picture is damaged or too large."""
        try:
            image = picture if isinstance(picture, Image.Image) else Image.open(io.BytesIO(picture))
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                raise ValueError(f"it has over {MAX_TEXTURE_PIXELS:,} pixels")
            if image.format not in _PICTURE_FORMATS:
                raise ValueError(f"{image.format} is not supported")
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = image.convert("RGBA" if image.has_transparency_data else "RGB").convert("RGB")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            cause = "not a picture" if isinstance(error, Image.UnidentifiedImageError) else first_line(error)
            self.warn(f"its texture {name!r} cannot be read ({cause}); using plain colour")
            return None
        image.thumbnail((KEPT_TEXTURE_SIDE, KEPT_TEXTURE_SIDE))
        return np.array(image)

    def _read(self, name: str) -> bytes | None:
        content = self._container.read(name)
        if content is not None:
            is_text = re.search(r"\.(obj|mtl)$", name, re.IGNORECASE)
            self._hashes.add(hashlib.sha256(decode(content).encode() if is_text else content).digest())
        return content
