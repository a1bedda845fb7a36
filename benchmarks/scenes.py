"""How long a scene takes to build on one core: its objects, the drop and the lights."""

import argparse
import time

import numpy as np

from datasets_etcap.assets import AssetLibrary
from datasets_etcap.simulator import Occupancy, random_scene, scene_to_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--assets", action="append", help="as for `cabot generate` (default: builtin)")
    args = parser.parse_args()

    library = AssetLibrary(args.assets or ["builtin"])
    random_scene(args.scenes, library)  # imports and first calls are not part of a scene's cost
    rows = []
    for seed in range(args.scenes):
        cpu, wall = time.process_time(), time.perf_counter()
        scene = random_scene(seed, library)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        fallen = np.mean([item.corners[:, 2].min() < 0.01 for item in scene.objects[1:]])
        free_cells, kilobytes = Occupancy(scene).free.sum(), len(scene_to_json(scene)) / 1000
        rows.append((1000 * cpu, 1000 * wall, len(scene.objects) - 1, 100 * fallen, free_cells, kilobytes))

    names = ("CPU time, ms", "wall time, ms", "placing objects", "on the floor, %", "free cells", "file, kB")
    print(f"{f'{args.scenes} scenes':<18}{'mean':>9}{'median':>9}{'95%':>9}{'most':>9}")
    for name, values in zip(names, np.transpose(rows), strict=True):
        figures = (values.mean(), *np.percentile(values, (50, 95, 100)))
        print(f"{name:<18}" + "".join(f"{figure:>9.1f}" for figure in figures))


if __name__ == "__main__":
    main()
