"""Binary glTF, with the transforms of its nodes applied and its axes left as they are."""

import io
import json
from collections import Counter
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from trimesh.visual.color import linear_to_srgb

from datasets_etcap.assets.asset import Surface
from datasets_etcap.assets.meshes.model_files import MAX_TRIANGLES, ModelFiles
from datasets_etcap.assets.meshes.triangles import PLAIN, Patch, patches_by_colour, plain_patch

_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression")


class _Resolver(dict[str, bytes]):
    """Gives trimesh the files that lie with the model, and no others."""

    def __init__(self, files: ModelFiles) -> None:
        super().__init__()
        self._files = files

    def __missing__(self, uri: str) -> bytes:
        content = self._files.referenced("texture or buffer", unquote(uri))
        if content is None:
            raise FileNotFoundError(f"{uri!r} is missing")
        return content


def read_glb(files: ModelFiles) -> list[Patch]:
    _check_header(files)
    loaded = trimesh.exchange.gltf.load_glb(io.BytesIO(files.content), resolver=_Resolver(files))
    scene = trimesh.load_scene(loaded)
    textures: dict[int, np.ndarray | None] = {}
    surfaces: dict[int, Surface] = {}
    patches = []
    for node in sorted(scene.graph.nodes_geometry, key=lambda node: scene.graph[node][1]):
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        faces = mesh.faces if np.linalg.det(transform) > 0 else mesh.faces[:, ::-1]
        corners = trimesh.transform_points(mesh.vertices, transform)[faces]
        visual, surface = mesh.visual, PLAIN
        if visual.kind == "texture":
            if id(visual.material) not in surfaces:
                surfaces[id(visual.material)] = _surface(files, visual.material, textures)
            surface, colours = surfaces[id(visual.material)], visual.vertex_attributes.get("color")
        else:
            colours = visual.vertex_colors if visual.kind else None
        if surface.texture is not None and visual.uv is not None:
            patches.append(Patch(corners, visual.uv[faces], surface))
        elif colours is not None:
            tint = surface.rgb if visual.kind == "texture" else 1.0
            linear = trimesh.visual.color.to_float(colours)[:, :3][faces].mean(axis=1)
            patches += patches_by_colour(corners, (linear_to_srgb(linear) * tint).clip(0, 1))
        else:
            patches.append(plain_patch(corners, surface))
    return patches


def _check_header(files: ModelFiles) -> None:
    """Refuse, before anything is decoded, what is no GLB file, is compressed or is too large."""
    content = files.content
    if content[:4] != b"glTF":
        raise files.error("is not a GLB file" if content else "is empty")
    if int.from_bytes(content[8:12], "little") > len(content):
        raise files.error("is cut short")
    header = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    for extension in set(_COMPRESSIONS) & set(header.get("extensionsRequired", ())):
        raise files.error(f"is compressed with {extension}; export it without compression")
    accessors = header.get("accessors", [])
    uses = Counter(node["mesh"] for node in header.get("nodes", ()) if "mesh" in node)
    corners = sum(
        max(uses[index], 1) * accessors[part.get("indices", part["attributes"]["POSITION"])]["count"]
        for index, mesh in enumerate(header.get("meshes", ()))
        for part in mesh["primitives"]
    )
    files.check_triangles(corners // 3)
    # An accessor without data stands for that many zeros, however small the file is.
    if sum(accessor["count"] for accessor in accessors) > 24 * MAX_TRIANGLES:
        raise files.error(f"declares more data than {MAX_TRIANGLES:,} triangles, the limit, can need")


def _surface(files: ModelFiles, material: Any, textures: dict[int, np.ndarray | None]) -> Surface:
    factor, image = material.baseColorFactor, material.baseColorTexture
    if image is not None and id(image) not in textures:
        textures[id(image)] = files.texture(image, material.name or "base colour")
    red, green, blue = (1.0, 1.0, 1.0) if factor is None else linear_to_srgb(factor[:3] / 255).tolist()
    # Where a texture holds these two, their factors say nothing about the surface.
    is_uniform = material.metallicRoughnessTexture is None
    roughness = material.roughnessFactor if is_uniform else None
    metallic = material.metallicFactor if is_uniform else None
    return Surface(
        (red, green, blue),
        roughness=PLAIN.roughness if roughness is None else float(np.clip(roughness, 0, 1)),
        metallic=float(np.clip(metallic or 0, 0, 1)),
        texture=textures.get(id(image)),
    )
