"""Wavefront OBJ. trimesh reads the shape; materials are read here, since it drops faulty ones silently."""

import io
import re
from functools import cache

import numpy as np
import trimesh

from datasets_etcap.assets.asset import Surface
from datasets_etcap.assets.meshes.model_files import ModelFiles, hashed_text
from datasets_etcap.assets.meshes.triangles import PLAIN, Patch, patches_by_colour, plain_patch

INVISIBLE_BELOW_OPACITY = 0.05

_MAP_OPTIONS = re.compile(r"^(?:-imfchan\s+\w\s+|-[a-z]+(?:\s+(?:on|off|[-+\d.e]+)(?=\s))+\s+)*")


def read_obj(files: ModelFiles) -> list[Patch]:
    text = "\n" + hashed_text(files.content).replace("\\\n", " ").replace("\t", " ") + "\n"
    text = re.sub(r"\n +", "\n", text)
    files.check_triangles(text.count("\nf "))
    if "\nf " not in text:
        return []
    libraries = dict.fromkeys(name.strip() for name in re.findall(r"\nmtllib (.+)", text))
    materials = {
        name: lines for library in libraries for name, lines in _read_library(files, library).items()
    }

    # trimesh gets numbered, blank materials, which tell us the material of each part that it returns.
    names = ["", *dict.fromkeys(name.strip() for name in re.findall(r"\nusemtl (.*)", text))]
    numbers = {name: number for number, name in enumerate(names)}
    text = re.sub(r"\nusemtl (.*)", lambda match: f"\nusemtl {numbers[match[1].strip()]}", text)
    text = re.sub(r"\n(?!v |vt |f |usemtl ).*|#.*", "", text)
    text = re.sub(r"(\nf .*)", lambda match: _without_normals(match[1]), text) if "/" in text else text
    text = _with_absolute_indices(text) if re.search(r"\nf .*-", text) else text
    loaded = trimesh.exchange.obj.load_obj(
        io.StringIO(f"mtllib m\nusemtl 0{text}\n"),
        resolver={"m": "".join(f"newmtl {number}\n" for number in range(len(names)))},
    )

    @cache
    def read_texture(name: str) -> np.ndarray | None:
        content = files.referenced("texture", name)
        return None if content is None else files.texture(content, name)

    patches = []
    for part in sorted(loaded["geometry"].values(), key=lambda part: int(part["visual"].material.name)):
        material = materials.get(names[int(part["visual"].material.name)], {})
        if _numbers(material, "d", 1.0)[0] < INVISIBLE_BELOW_OPACITY and len(loaded["geometry"]) > 1:
            continue
        faces = trimesh.geometry.triangulate_quads(part["faces"])
        corners, uv = part["vertices"][faces], part["visual"].uv
        texture_name = _MAP_OPTIONS.sub("", material.get("map_kd", "")).strip('"')
        texture = read_texture(texture_name) if texture_name else None
        if texture is not None and uv is not None:
            # As in Blender, the texture replaces Kd, which exporters leave at any value.
            patches.append(Patch(corners, uv[faces], Surface((1.0, 1.0, 1.0), texture=texture)))
        elif "vertex_colors" in part:
            rgbs = part["vertex_colors"] / (255 if part["vertex_colors"].max() > 1 else 1)
            patches += patches_by_colour(corners, rgbs[faces].mean(axis=1).clip(0, 1))
        else:
            red, green, blue = np.resize(_numbers(material, "kd", PLAIN.rgb[0]), 3).clip(0, 1).tolist()
            patches.append(plain_patch(corners, Surface((red, green, blue))))
    return patches


def _read_library(files: ModelFiles, name: str) -> dict[str, dict[str, str]]:
    """Each material's statements, by their keyword in lower case."""
    several = re.split(r"(?<=\.mtl) +", name, flags=re.IGNORECASE)
    materials: dict[str, dict[str, str]] = {}
    statements: dict[str, str] = {}
    for library in several:
        content = files.referenced("material file", library.strip('"'), f"{files.path.stem}.mtl")
        text = hashed_text(content or b"")
        if content is not None and "newmtl" not in text.lower():
            files.warn(f"its material file {library!r} defines no material; using plain colour")
        for keyword, value in re.findall(r"^[ \t]*(\w+)[ \t]+(.*\S)", text, re.MULTILINE):
            if keyword.lower() == "newmtl":
                statements = materials[value] = {}
            statements[keyword.lower()] = value
    return materials


def _numbers(material: dict[str, str], keyword: str, default: float) -> list[float]:
    found = re.findall(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", material.get(keyword, ""))
    return [float(number) for number in found] or [default]


def _without_normals(face: str) -> str:
    return re.sub(r"//\S*|(/[^/ ]+)/\S*", r"\1", face)


def _with_absolute_indices(text: str) -> str:
    """A negative index counts back from its own line; trimesh would count from the end of the file."""
    seen = {"v": 0, "vt": 0}
    lines = []
    for line in text.split("\n"):
        keyword, *fields = line.split() or [""]
        if keyword in seen:
            seen[keyword] += 1
        elif keyword == "f":
            corners = [zip(map(int, field.split("/")), seen.values(), strict=False) for field in fields]
            line = "f " + " ".join("/".join(str(i if i > 0 else n + 1 + i) for i, n in c) for c in corners)
        lines.append(line)
    return "\n".join(lines)
