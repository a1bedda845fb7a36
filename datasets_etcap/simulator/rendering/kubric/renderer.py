"""The renderer that hands a scene's triangles to the Kubric worker and collects its pictures."""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from datasets_etcap.errors import InputError
from datasets_etcap.simulator.camera import IMAGE_SIZE, NEAR_PLANE, SENSOR_WIDTH
from datasets_etcap.simulator.rendering.kubric.process import kubric_python, shared_worker
from datasets_etcap.simulator.rendering.shell import shell_geometry
from datasets_etcap.simulator.rendering.studio import EXPOSURE, SUN, lamp_width
from datasets_etcap.simulator.rendering.views import Poses, Views, check_cameras
from datasets_etcap.simulator.scene import AMBIENT, Scene

MIN_IMAGE_SIZE = 4  # Blender's


class KubricRenderer:
    """Path-traces a scene. `samples` per pixel is Kubric's default, 128, unless given.

    `cpu_seconds` adds up what Blender has spent on this renderer's frames, without start-up or loading.
    `device` names what traced the latest frame.
    """

    def __init__(self, scene: Scene, samples: int | None = None) -> None:
        if samples is not None and (not isinstance(samples, int) or samples < 1):
            raise InputError(f"samples: must be a whole number, 1 or more, not {samples!r}")
        kubric_python()  # fail now, rather than at the first picture
        self.scene, self.samples = scene, samples
        self.cpu_seconds = 0.0
        self.device: str | None = None

    def render(self, poses: Poses, size: int = IMAGE_SIZE, depth: bool = False) -> Views:
        views = self._draw(poses, size, self.samples)
        return views if depth else views._replace(depth=None)

    def segment(self, poses: Poses, size: int = IMAGE_SIZE) -> np.ndarray:
        return self._draw(poses, size, samples=1).segmentation

    def _draw(self, poses: Poses, size: int, samples: int | None) -> Views:
        cameras = check_cameras(poses, size)
        if size < MIN_IMAGE_SIZE:
            raise InputError(f"size: Kubric needs at least {MIN_IMAGE_SIZE}, not {size}")
        shape = (len(cameras), size, size)
        rgb, masks = np.empty((*shape, 3), np.uint8), np.empty(shape, np.uint8)
        depth = np.empty(shape, np.float32)
        with tempfile.TemporaryDirectory(prefix="etcap-kubric-") as folder:
            scene_path, frame_path = Path(folder) / "scene.npz", Path(folder) / "frame.npz"
            np.savez(scene_path, **_scene_arrays(self.scene))
            request = {
                "scene": str(scene_path),
                "out": str(frame_path),
                "size": int(size),
                "samples": samples,
            }
            for index, pose in enumerate(cameras.tolist()):
                reply = shared_worker().ask({**request, "pose": pose})
                self.cpu_seconds += reply["cpu_seconds"]
                self.device = reply["device"]
                _announce(reply["device"])
                with np.load(frame_path) as frame:
                    rgb[index], masks[index], depth[index] = (frame[name] for name in Views._fields)
        return Views(rgb, masks, depth)


@cache
def _announce(device: str) -> None:
    """Once in a process."""
    tqdm.write(f"Kubric renders on the {device}", file=sys.stderr)


def _scene_arrays(scene: Scene) -> dict[str, Any]:
    """What the worker's `BlenderStudio` reads: each object's arrays, and the rest as JSON under "setting"."""
    arrays: dict[str, Any] = {}
    meshes = []
    placed = [(item.asset.geometry(), item.position, item.quaternion) for item in scene.objects]
    if scene.interior is not None:
        placed.append((shell_geometry(scene.interior), (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)))
    for index, (geometry, position, quaternion) in enumerate(placed):
        for name in ("vertices", "normals", "uv", "faces", "face_surfaces"):
            arrays[f"{index}.{name}"] = getattr(geometry, name)
        surfaces = []
        for number, surface in enumerate(geometry.surfaces):
            surfaces.append(
                {"rgb": surface.rgb, "roughness": surface.roughness, "metallic": surface.metallic}
            )
            if surface.texture is not None:
                arrays[f"{index}.texture.{number}"] = surface.texture
        meshes.append({"position": position, "quaternion": quaternion, "surfaces": surfaces})
    setting = {
        "meshes": meshes,
        "indoors": scene.interior is not None,  # then the last mesh is the shell
        "lights": [
            {**light._asdict(), "is_sun": light.name == SUN, "width": lamp_width(light.name)}
            for light in scene.lights
        ],
        "camera": {
            "focal_length": scene.focal_length,
            "sensor_width": SENSOR_WIDTH,
            "min_render_distance": NEAR_PLANE,
        },
        "floor": {"height": scene.floor_height, "albedo": scene.shell.floor_albedo},
        "ambient": AMBIENT,
        "exposure": EXPOSURE,
    }
    return {**arrays, "setting": json.dumps(setting, default=lambda array: array.tolist())}
