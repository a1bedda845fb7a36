"""The fast renderer's speed and memory, beside moderngl on llvmpipe and Kubric's defaults.

Every frame is 256 x 256 RGB with segmentation, from a random start of an episode. Times are CPU time summed
over threads, so a rate is per core; only the "all cores" row is by the clock. Needs the `bench` extra,
Mesa's EGL driver, and for Kubric's row `make kubric`.
"""

import argparse
import copy
import dataclasses
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from opengl_baseline import OpenGLRenderer, software_context
from threadpoolctl import threadpool_limits

from datasets_etcap.assets import AssetLibrary
from datasets_etcap.assets.asset import Geometry
from datasets_etcap.errors import InputError
from datasets_etcap.parallel import available_cores
from datasets_etcap.simulator import Occupancy, Pose, Scene, random_scene, random_start
from datasets_etcap.simulator.rendering import open_renderer
from datasets_etcap.simulator.rendering.kubric import KubricRenderer

SWEET_HOME = Path("/usr/share/sweethome3d/furniture")
ROUNDS = 5

Case = tuple[Scene, list[Pose]]
Job = tuple[Callable[[Sequence[Pose]], Any], Sequence[Pose]]


def make_case(seed: int, library: AssetLibrary, n_views: int) -> Case:
    scene, rng = random_scene(seed, library), np.random.default_rng(seed)
    occupancy = Occupancy(scene)
    return scene, [random_start(rng, occupancy) for _ in range(n_views)]


def split_in_ten(geometry: Geometry) -> Geometry:
    """The same surface, with each triangle cut into nine equal ones and the middle one of a side halved."""
    lattice = [(b, c) for b in range(4) for c in range(4 - b)] + [(1.5, 0)]
    pieces = [
        ((b, c), (b + 1, c), (b, c + 1)) for b, c in lattice if b + c < 3 and (b, c) not in ((1, 0), (1.5, 0))
    ]
    pieces += [((b + 1, c), (b + 1, c + 1), (b, c + 1)) for b, c in ((0, 0), (1, 0), (0, 1))]
    pieces += [((1, 0), (1.5, 0), (1, 1)), ((1.5, 0), (2, 0), (1, 1))]
    weights = np.array([(3 - b - c, b, c) for b, c in lattice], np.float32) / 3
    pattern = np.array([[lattice.index(corner) for corner in piece] for piece in pieces])
    faces = pattern + len(lattice) * np.arange(len(geometry.faces))[:, None, None]
    return dataclasses.replace(
        geometry,
        **{
            name: np.vstack(weights @ getattr(geometry, name)[geometry.faces])
            for name in ("vertices", "normals", "uv")
        },
        faces=np.vstack(faces).astype(np.int32),
        face_surfaces=np.repeat(geometry.face_surfaces, len(pattern)),
    )


def ten_times_denser(scene: Scene) -> Scene:
    objects = []
    for item in scene.objects:
        asset, dense = copy.copy(item.asset), split_in_ten(item.asset.geometry())
        object.__setattr__(asset, "geometry", lambda dense=dense: dense)
        objects.append(dataclasses.replace(item, asset=asset))
    return dataclasses.replace(scene, objects=tuple(objects))


def frame_rates(
    rivals: Sequence[Sequence[Job]], clock: Callable[[], float] = time.process_time
) -> np.ndarray:
    """Frames a second of each list of jobs: the median of several rounds, in which the lists take turns."""
    seconds = np.zeros((ROUNDS + 1, len(rivals)))
    for round_number, rival in np.ndindex(seconds.shape):
        began = clock()
        for draw, poses in rivals[rival]:
            draw(poses)
        seconds[round_number, rival] = clock() - began
    frames = [sum(len(poses) for _, poses in jobs) for jobs in rivals]
    return frames / np.median(seconds[1:], axis=0)  # the first round bakes light and compiles shaders


def set_up_milliseconds(cases: Sequence[Case]) -> float:
    began = time.process_time()
    for scene, _ in cases:
        open_renderer(scene).render([])
    return 1000 * (time.process_time() - began) / len(cases)


def compare_with_opengl(name: str, cases: Sequence[Case], context: Any) -> None:
    ours = [(open_renderer(scene), poses) for scene, poses in cases]
    theirs = [(OpenGLRenderer(context, scene), poses) for scene, poses in cases]
    agreement = min(
        np.mean(fast.segment(poses) == opengl.render(poses).segmentation)
        for (fast, poses), (opengl, _) in zip(ours, theirs, strict=True)
    )
    rate, opengl_rate, segment_rate = frame_rates(
        [
            [(renderer.render, poses) for renderer, poses in ours],
            [(renderer.render, poses) for renderer, poses in theirs],
            [(renderer.segment, poses) for renderer, poses in ours],
        ]
    )
    triangles = np.mean(
        [sum(len(item.asset.geometry().faces) for item in scene.objects) for scene, _ in cases]
    )
    print(
        f"{name:<26}{triangles:>10,.0f}{rate:>8,.0f}{opengl_rate:>10,.0f}{rate / opengl_rate:>6.1f}x"
        f"{segment_rate:>12,.0f}{set_up_milliseconds(cases):>12.1f}{agreement:>13.2%}"
    )


def report_batching(cases: Sequence[Case]) -> None:
    jobs = [(open_renderer(scene).render, poses) for scene, poses in cases]
    (single,) = frame_rates([[(draw, [pose]) for draw, poses in jobs for pose in poses]])
    os.environ["OMP_NUM_THREADS"] = str(available_cores())
    (parallel,) = frame_rates([jobs], time.perf_counter)
    os.environ["OMP_NUM_THREADS"] = "1"
    print(
        f"One view a call: {single:,.0f} frames/s. All {available_cores()} cores: {parallel:,.0f} frames/s."
    )


def compare_with_kubric(cases: Sequence[Case]) -> None:
    seconds = 0.0
    for scene, poses in cases:
        kubric = KubricRenderer(scene)
        kubric.render(poses[:1])
        seconds += kubric.cpu_seconds / len(cases)
    (rate,) = frame_rates([[(open_renderer(scene).render, poses[:1]) for scene, poses in cases]])
    print(
        f"Kubric's defaults, {len(cases)} frames: {seconds:.1f} CPU-seconds each. "
        f"Ours on the same: {rate:,.0f} frames/s, {rate * seconds:,.0f}x."
    )


def report_memory(what: str, count: int, step: Callable[[int], Any]) -> None:
    readings = []
    for index in range(count):
        step(index)
        if index + 1 in (count // 10, count // 2, count):
            readings.append(f"{psutil.Process().memory_info().rss / 1e6:.0f} MB after {index + 1:,}")
    print(f"Resident memory over {what}: {', '.join(readings)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=10)
    parser.add_argument("--views", type=int, default=20, help="for each scene")
    parser.add_argument("--assets", default=SWEET_HOME, help="the real meshes (default: %(default)s)")
    parser.add_argument("--kubric-frames", type=int, default=3, help="each of another scene")
    parser.add_argument("--memory-frames", type=int, default=10_000)
    parser.add_argument("--memory-scenes", type=int, default=1_000)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)  # idle BLAS threads spin, and would be charged to whichever renderer came next

    builtin, context = AssetLibrary(), software_context()
    cases = [make_case(seed, builtin, args.views) for seed in range(args.scenes)]
    print(f"{args.scenes} scenes, {args.views} views each; frames/s per core; {context.info['GL_RENDERER']}")
    print(f"{'':<27}triangles    ours  moderngl  ratio  masks only  set-up, ms  masks agree")
    compare_with_opengl("built-in", cases, context)
    denser = [(ten_times_denser(scene), poses) for scene, poses in cases]
    compare_with_opengl("ten times the triangles", denser, context)
    try:
        real = AssetLibrary([args.assets])
        compare_with_opengl(
            "real meshes", [make_case(seed, real, args.views) for seed in range(args.scenes)], context
        )
    except InputError as error:
        print(f"Real meshes were not measured: {error}")
    report_batching(cases)
    try:
        if args.kubric_frames:
            compare_with_kubric(cases[: args.kubric_frames])
    except InputError as error:
        print(f"Kubric was not measured: {error}")

    renderer, poses = open_renderer(cases[0][0]), cases[0][1]
    report_memory("frames", args.memory_frames, lambda index: renderer.render([poses[index % len(poses)]]))
    report_memory(
        "scenes",
        args.memory_scenes,
        lambda seed: open_renderer(random_scene(seed, builtin)).render(poses[:1]),
    )


if __name__ == "__main__":
    main()
