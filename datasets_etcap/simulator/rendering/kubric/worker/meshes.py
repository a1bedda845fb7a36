"""Our triangles as a Kubric asset. Kubric's own mesh and material loaders do not work with Blender 4."""

from typing import Any

import bpy
import kubric as kb
import mathutils
import numpy as np
from kubric.renderer import blender, blender_utils


class TriangleMesh(kb.PhysicalObject):
    """Its `metadata` holds the arrays of a `Geometry`, and the fields of each of its surfaces."""


class MeshBlender(blender.Blender):
    """Kubric's Blender renderer, which also takes a `TriangleMesh`."""

    def add_asset(self, asset: kb.Asset) -> Any:
        return self._add_mesh(asset) if isinstance(asset, TriangleMesh) else super().add_asset(asset)

    @blender_utils.prepare_blender_object
    def _add_mesh(self, asset: TriangleMesh) -> Any:
        geometry = asset.metadata
        mesh = bpy.data.meshes.new(asset.uid)
        mesh.from_pydata(geometry["vertices"].tolist(), [], geometry["faces"].tolist(), shade_flat=False)
        mesh.polygons.foreach_set("material_index", geometry["face_surfaces"])
        mesh.uv_layers.new().data.foreach_set("uv", geometry["uv"][geometry["faces"]].ravel())
        for surface in geometry["surfaces"]:
            mesh.materials.append(_material(**surface))
        mesh.validate()  # Blender may crash on a face that names one vertex twice
        mesh.normals_split_custom_set_from_vertices(geometry["normals"].tolist())
        blender_object = bpy.data.objects.new(asset.uid, mesh)
        blender.register_object3d_setters(asset, blender_object)
        return blender_object


def matte_material(albedo: float) -> Any:
    material = _material([1.0, 1.0, 1.0], roughness=1.0, metallic=0.0, texture=None)
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (albedo, albedo, albedo, 1.0)
    inputs["Specular IOR Level"].default_value = 0.0
    return material


def _material(rgb: list[float], roughness: float, metallic: float, texture: np.ndarray | None) -> Any:
    linear_rgb = tuple(mathutils.Color(rgb).from_srgb_to_scene_linear())
    material = bpy.data.materials.new("surface")
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    inputs = nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*linear_rgb, 1.0)
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metallic
    if texture is not None:
        height, width, _ = texture.shape
        rgba = np.ones((height, width, 4), np.float32)
        rgba[..., :3] = texture[::-1] / 255  # Blender's first row is the bottom one
        picture = nodes.new("ShaderNodeTexImage")
        picture.image = bpy.data.images.new("texture", width, height)
        picture.image.pixels.foreach_set(rgba.ravel())
        tint = nodes.new("ShaderNodeVectorMath")
        tint.operation = "MULTIPLY"
        tint.inputs[1].default_value = linear_rgb
        links.new(picture.outputs["Color"], tint.inputs[0])
        links.new(tint.outputs["Vector"], inputs["Base Color"])
    return material
