"""The base colour of a glTF file's materials, in either of its two workflows."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from trimesh.visual.color import linear_to_srgb

from datasets_etcap.assets.asset import Surface
from datasets_etcap.assets.meshes.gltf.document import GltfDocument, Json, extension
from datasets_etcap.assets.meshes.triangles import INVISIBLE_BELOW_OPACITY, PLAIN
from datasets_etcap.assets.meshes.wrapping import Wrap, doubled

_WRAPS: dict[int | None, Wrap] = {33071: "clamp", 33648: "mirror"}


@dataclass(frozen=True, eq=False)
class GltfMaterial:
    surface: Surface
    opacity: float = 1.0  # the most that it has anywhere
    invisible_below: float = 0.0
    uv_set: int = 0
    transform: Json | None = None
    wraps: tuple[Wrap, Wrap] = ("repeat", "repeat")

    def our_uv(self, uv: np.ndarray) -> np.ndarray:
        """Transformed, and with v counted from the bottom."""
        transform = self.transform or {}
        cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
        uv = uv * transform.get("scale", 1) @ np.array([[cos, -sin], [sin, cos]]) + transform.get("offset", 0)
        return uv * (1, -1) + (0, 1)


class GltfMaterials:
    """Each is read when it is first asked for, and each picture once."""

    def __init__(self, document: GltfDocument) -> None:
        self._document = document
        self._materials: dict[int | None, GltfMaterial] = {None: GltfMaterial(PLAIN)}
        self._pictures: dict[int, tuple[np.ndarray | None, float]] = {}
        self._textures: dict[tuple[int, tuple[Wrap, Wrap]], np.ndarray] = {}

    def __getitem__(self, index: int | None) -> GltfMaterial:
        if index is not None and index not in self._materials:
            self._materials[index] = self._read(self._document.part("materials", index))
        return self._materials[index]

    def _read(self, material: Json) -> GltfMaterial:
        if model := extension(material, "KHR_materials_pbrSpecularGlossiness"):
            factor, use = model.get("diffuseFactor"), model.get("diffuseTexture")
            roughness, metallic = 1 - model.get("glossinessFactor", 1 - PLAIN.roughness), 0.0
            varies = "specularGlossinessTexture" in model
        else:
            model = material.get("pbrMetallicRoughness") or {}
            factor, use = model.get("baseColorFactor"), model.get("baseColorTexture")
            roughness, metallic = (
                model.get("roughnessFactor", PLAIN.roughness),
                model.get("metallicFactor", 0),
            )
            varies = "metallicRoughnessTexture" in model
        *linear, opacity = np.array([*(factor or (1, 1, 1)), 1][:4], dtype=float).clip(0, 1)
        red, green, blue = linear_to_srgb(np.array(linear)).round(6).tolist()
        # Where a texture holds these two, their factors say nothing about the surface.
        finish = () if varies else np.clip([roughness, metallic], 0, 1).tolist()
        cutoffs = {"BLEND": INVISIBLE_BELOW_OPACITY, "MASK": material.get("alphaCutoff", 0.5)}
        plain = GltfMaterial(
            Surface((red, green, blue), *finish), opacity, cutoffs.get(material.get("alphaMode", ""), 0.0)
        )
        return self._textured(plain, use) if use else plain

    def _textured(self, plain: GltfMaterial, use: Json) -> GltfMaterial:
        texture = self._document.part("textures", use["index"])
        source = extension(texture, "EXT_texture_webp").get("source", texture.get("source"))
        if source is None:
            needs = ", ".join(texture.get("extensions", ())) or "a picture"
            self._document.files.warn(f"its texture {use['index']} needs {needs:.60}; using plain colour")
            return plain
        if source not in self._pictures:
            self._pictures[source] = self._read_picture(source)
        picture, opacity = self._pictures[source]
        if picture is None:
            return plain
        sampler = self._document.part("samplers", texture["sampler"]) if "sampler" in texture else {}
        wraps = _WRAPS.get(sampler.get("wrapS"), "repeat"), _WRAPS.get(sampler.get("wrapT"), "repeat")
        if (source, wraps) not in self._textures:
            self._textures[source, wraps] = doubled(picture, wraps)
        transform = extension(use, "KHR_texture_transform")
        return GltfMaterial(
            replace(plain.surface, texture=self._textures[source, wraps]),
            plain.opacity * opacity,
            plain.invisible_below,
            ({"texCoord": 0} | use | transform)["texCoord"],
            transform,
            wraps,
        )

    def _read_picture(self, index: int) -> tuple[np.ndarray | None, float]:
        """Its colours, and the most opacity that it has."""
        document, entry = self._document, self._document.part("images", index)
        uri = entry.get("uri", "data:")
        name = str(entry.get("name", f"image {index}")) if uri.startswith("data:") else uri
        content = (
            document.view(entry["bufferView"]) if "bufferView" in entry else document.linked("texture", uri)
        )
        image = None if content is None else document.files.picture(bytes(content), name)
        if image is None or (texture := document.files.texture(image, name)) is None:
            return None, 1.0
        return texture, _most_opacity(image)


def _most_opacity(image: Image.Image) -> float:
    return (
        np.asarray(image.convert("RGBA").getchannel("A")).max() / 255 if image.has_transparency_data else 1.0
    )
