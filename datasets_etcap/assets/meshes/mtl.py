"""The material files of a Wavefront OBJ."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from datasets_etcap.assets.meshes.layouts import SCAN_TEXTURES
from datasets_etcap.assets.meshes.model_files import ModelFiles, plain_text
from datasets_etcap.assets.meshes.triangles import PLAIN

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MAP_OPTION = re.compile(
    rf"-(imfchan|type|colorspace)\s+(\S+)\s+|-([a-z]+)((?:\s+(?:on|off|{_NUMBER})(?=\s))+)\s+", re.IGNORECASE
)


class TextureMap(NamedTuple):
    names: tuple[str, ...]  # where to look for it, from the mesh's folder
    scale: list[float]
    offset: list[float]
    is_clamped: bool


@dataclass
class MtlMaterial:
    folder: str = ""  # of its file, from the mesh's folder
    statements: dict[str, str] = field(default_factory=dict)  # by their keyword in lower case

    @property
    def opacity(self) -> float:
        return (_numbers(self.statements.get("d", "")) or [1.0])[0]

    @property
    def rgb(self) -> tuple[float, float, float]:
        red, green, blue = (
            np.resize(_numbers(self.statements.get("kd", "")) or PLAIN.rgb, 3).clip(0, 1).tolist()
        )
        return red, green, blue

    @property
    def texture_map(self) -> TextureMap | None:
        rest, options = self.statements.get("map_kd", ""), {}
        while option := _MAP_OPTION.match(rest):
            options[(option[1] or option[3]).lower()] = option[2] or option[4]
            rest = rest[option.end() :]
        if not (name := rest.strip('"')):
            return None
        return TextureMap(
            (posixpath.join(self.folder, name), name, f"{SCAN_TEXTURES}/{name}"),
            scale=[*_numbers(options.get("s", "")), 1.0, 1.0][:2],
            offset=[*_numbers(options.get("o", "")), 0.0, 0.0][:2],
            is_clamped=options.get("clamp", "").strip().lower() == "on",
        )


def read_materials(files: ModelFiles, mtllib: str) -> dict[str, MtlMaterial]:
    """By name, those of the files that one `mtllib` statement lists."""
    materials: dict[str, MtlMaterial] = {}
    for library in re.split(r'(?:(?<=\.mtl)|(?<=\.mtl")) +', mtllib, flags=re.IGNORECASE):
        name = library.strip('"').replace("\\", "/")
        content = files.referenced("material file", name, f"{files.path.stem}.mtl")
        text = plain_text(content or b"")
        if content is not None and "newmtl" not in text.lower():
            files.warn(f"its material file {library!r} defines no material; using plain colour")
        # A path on the author's machine says nothing of where the textures lie now.
        folder = "" if re.match(r"/|[A-Za-z]:", name) else posixpath.dirname(name)
        material = MtlMaterial()
        for keyword, value in re.findall(r"^[ \t]*(\w+)[ \t]+(.*\S)", text, re.MULTILINE):
            if keyword.lower() == "newmtl":
                material = materials[" ".join(value.split())] = MtlMaterial(folder)
            material.statements[keyword.lower()] = value
    return materials


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]
