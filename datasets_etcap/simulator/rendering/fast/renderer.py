"""The fast renderer's Python side: what is kept for a scene, and how views are shared among threads."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from datasets_etcap.parallel import available_cores
from datasets_etcap.simulator.camera import IMAGE_SIZE, camera_matrix
from datasets_etcap.simulator.rendering.fast import frame
from datasets_etcap.simulator.rendering.fast.ground import bake_ground
from datasets_etcap.simulator.rendering.fast.lanes import WIDTH
from datasets_etcap.simulator.rendering.fast.lights import bake_lights
from datasets_etcap.simulator.rendering.fast.materials import collect_materials
from datasets_etcap.simulator.rendering.fast.raster import SAMPLES, new_canvas, rasterise
from datasets_etcap.simulator.rendering.fast.shading import Lighting
from datasets_etcap.simulator.rendering.fast.triangles import collect_triangles
from datasets_etcap.simulator.rendering.views import Poses, Views, check_cameras
from datasets_etcap.simulator.scene import Scene

_MIN_VIEWS_PER_THREAD = 2  # fewer do not repay starting a thread


def thread_count() -> int:
    """`OMP_NUM_THREADS` if it is set, and otherwise the cores that this process may use."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    return available_cores()


def _padded_shape(count: int, size: int) -> tuple[int, int, int]:
    padded = math.ceil(size / WIDTH) * WIDTH
    return count, padded, padded


def _crop(pictures: np.ndarray, size: int) -> np.ndarray:
    return np.ascontiguousarray(pictures[:, :size, :size])


class FastRenderer:
    """Draws one scene. Threads may share it, and it survives a fork: a call leaves no thread behind."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._triangles, self._surfaces = collect_triangles(scene)
        self._lighting: Lighting | None = None

    def render(self, poses: Poses, size: int = IMAGE_SIZE, depth: bool = False) -> Views:
        cameras = check_cameras(poses, size)
        if self._lighting is None:  # threads that race here bake the same thing
            lights = bake_lights(self.scene, self._triangles)
            self._lighting = Lighting(
                collect_materials(self._surfaces), lights, bake_ground(self.scene, lights)
            )
        shape = _padded_shape(len(cameras), size)
        rgb, labels = np.empty((*shape, 3), np.uint8), np.zeros(shape, np.uint8)
        depths = np.empty(shape, np.float32) if depth else None
        self._draw(cameras, size, labels, rgb, depths)
        return Views(_crop(rgb, size), _crop(labels, size), None if depths is None else _crop(depths, size))

    def segment(self, poses: Poses, size: int = IMAGE_SIZE) -> np.ndarray:
        cameras = check_cameras(poses, size)
        labels = np.zeros(_padded_shape(len(cameras), size), np.uint8)
        self._draw(cameras, size, labels, None, None)
        return _crop(labels, size)

    def _draw(
        self,
        poses: np.ndarray,
        size: int,
        labels: np.ndarray,
        rgb: np.ndarray | None,
        depths: np.ndarray | None,
    ) -> None:
        matrices, rays = self._cameras(poses, size)
        n_threads = max(1, min(thread_count(), len(poses) // _MIN_VIEWS_PER_THREAD))

        # One thread draws the whole of a view, so the thread count cannot change a pixel.
        def draw_share(first: int) -> None:
            canvas = new_canvas(labels.shape[2], labels.shape[1], 1 if rgb is None else SAMPLES)
            strip = None if rgb is None else frame.new_strip(canvas)
            for view in range(first, len(poses), n_threads):
                rasterise(self._triangles, matrices[view], canvas)
                frame.draw_labels(self._triangles, canvas, rays[view], labels[view])
                if rgb is not None:
                    frame.draw_colours(self._triangles, self._lighting, canvas, rays[view], strip, rgb[view])
                if depths is not None:
                    frame.draw_depth(canvas, rays[view], depths[view])

        if n_threads == 1:
            draw_share(0)
        else:
            with ThreadPoolExecutor(n_threads) as pool:
                list(pool.map(draw_share, range(n_threads)))

    def _cameras(self, poses: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each pose's matrix, and its `rays` as `frame` describes them."""
        matrices = np.array([camera_matrix(pose, size) for pose in poses]).reshape(-1, 3, 4)
        inverses = np.linalg.inv(matrices[:, :, :3])
        rays = np.empty((len(poses), 5, 3), np.float32)
        rays[:, : frame.ORIGIN] = inverses.transpose(0, 2, 1)
        rays[:, frame.ORIGIN] = poses[:, :3]
        # A camera at or under the floor sees it as from just above.
        rays[:, frame.FLOOR] = -inverses[:, 2] / np.maximum(poses[:, 2:3] - self.scene.floor_height, 1e-4)
        return matrices.astype(np.float32), rays
