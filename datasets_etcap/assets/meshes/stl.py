"""STL, binary or text. It has no colour."""

import io

from trimesh.exchange.stl import load_stl

from datasets_etcap.assets.meshes.model_files import ModelFiles, plain_text
from datasets_etcap.assets.meshes.triangles import PLAIN, Patch, plain_patch

_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50


def read_stl(files: ModelFiles) -> list[Patch]:
    content = files.content
    count = int.from_bytes(content[80:_HEADER_BYTES], "little")
    size = _HEADER_BYTES + count * _TRIANGLE_BYTES
    # Binary files often begin with "solid" too, and some are padded; text never gives a count that fits.
    if count and len(content) >= size:
        content = content[:size]
    else:
        text = plain_text(content).lower()
        if content and not ("endsolid" in text and "facet" in text):
            raise files.error("is cut short, or is not an STL file")
        count, content = text.count("endfacet"), text.encode("ascii", "replace")
    files.check_triangles(count)
    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [plain_patch(solid["vertices"][solid["faces"]].astype(float), PLAIN) for solid in solids]
