"""One scene, set up in Kubric."""

import json
import math
from pathlib import Path
from typing import Any

import kubric as kb
import numpy as np
from devices import choose_device
from meshes import MeshBlender, TriangleMesh, matte_material

_FLOOR_REACH = 1000.0  # metres: it ends within a pixel or two of the horizon
_ARRAYS = ("vertices", "normals", "uv", "faces", "face_surfaces")


class BlenderStudio:
    def __init__(self, path: str) -> None:
        with np.load(path) as stored:
            arrays = dict(stored)
        setting = json.loads(str(arrays["setting"]))
        self.scene = kb.Scene(frame_start=1, frame_end=1)
        self.blender = MeshBlender(self.scene, scratch_dir=Path(path).parent / "frames")
        self.device = choose_device(self.blender.use_gpu)
        self.default_samples = self.blender.samples_per_pixel
        view = self.blender.blender_scene.view_settings
        view.view_transform, view.exposure = "Standard", math.log2(setting["exposure"])

        self.scene.ambient_illumination = self.scene.background = kb.Color(*[setting["ambient"]] * 3)
        self.scene.camera = kb.PerspectiveCamera(**setting["camera"], max_render_distance=2 * _FLOOR_REACH)
        self.scene.add([_light(light, setting["indoors"]) for light in setting["lights"]])
        if not setting["indoors"]:
            self._add_floor(**setting["floor"])
        meshes = [_mesh(index, entry, arrays) for index, entry in enumerate(setting["meshes"])]
        self.scene.add(meshes)
        self.objects = meshes[:-1] if setting["indoors"] else meshes

    def _add_floor(self, height: float, albedo: float) -> None:
        floor = kb.Cube(scale=(_FLOOR_REACH, _FLOOR_REACH, 1), position=(0, 0, height - 1))
        self.scene.add(floor)
        floor.linked_objects[self.blender].active_material = matte_material(albedo)

    def draw(self, pose: list[float], size: int, samples: int | None) -> dict[str, np.ndarray]:
        x, y, z, heading, elevation = pose
        # A Blender camera at rest looks straight down, with +y at the top of its picture.
        tilt = kb.Quaternion(axis=(1, 0, 0), degrees=90 + elevation)
        self.scene.camera.quaternion = tuple(kb.Quaternion(axis=(0, 0, 1), degrees=heading - 90) * tilt)
        self.scene.camera.position = (x, y, z)
        self.scene.resolution = (size, size)
        self.blender.samples_per_pixel = samples or self.default_samples
        self.blender.use_denoising = samples != 1  # one sample is asked for only to get the masks
        layers = self.blender.render_still(return_layers=("rgb", "segmentation", "z"))
        # Kubric's own numbers count the camera, the lights and the floor too.
        masks = kb.adjust_segmentation_idxs(layers["segmentation"], self.scene.assets, self.objects)
        depth = np.where(layers["z"] < self.scene.camera.max_render_distance, layers["z"], np.inf)
        return {"rgb": layers["rgb"], "segmentation": masks[..., 0], "depth": depth[..., 0]}


def _light(entry: dict[str, Any], indoors: bool) -> kb.Light:
    common = {"position": entry["position"], "intensity": entry["intensity"], "color": entry["rgb"]}
    if entry["is_sun"]:
        return kb.DirectionalLight(look_at=(0, 0, 0), **common)
    aim = {} if indoors else {"look_at": (0, 0, 0)}  # at rest, a lamp shines straight down
    return kb.RectAreaLight(width=entry["width"], height=entry["width"], **aim, **common)


def _mesh(index: int, entry: dict[str, Any], arrays: dict[str, np.ndarray]) -> TriangleMesh:
    geometry: dict[str, Any] = {name: arrays[f"{index}.{name}"] for name in _ARRAYS}
    geometry["surfaces"] = [
        {**surface, "texture": arrays.get(f"{index}.texture.{number}")}
        for number, surface in enumerate(entry["surfaces"])
    ]
    return TriangleMesh(position=entry["position"], quaternion=entry["quaternion"], metadata=geometry)
