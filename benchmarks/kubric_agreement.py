"""How closely the fast renderer agrees with Kubric: mask IoU and RGB PSNR, one view of each scene.

Needs `make kubric`. Each view is from a metre beside and above the scene, facing its middle.
"""

import argparse
import itertools
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from datasets_etcap.assets import AssetLibrary
from datasets_etcap.simulator import (
    Pose,
    Scene,
    cell_position,
    look_at,
    nearest_cell,
    open_renderer,
    random_scene,
)
from datasets_etcap.simulator.rendering.kubric import KubricRenderer

MIN_PIXELS = 200
SCENES_PER_ROW = 5


def viewpoint(scene: Scene, seed: int) -> Pose:
    side = list(itertools.product((1, -1), (-1, 1), (1,)))[seed % 4]
    position = cell_position(nearest_cell((scene.extents + np.array([1.0, 1.0, 0.9])) * side))
    return look_at(position, (0, 0, scene.extents[2] / 2))


def mask_ious(ours: np.ndarray, theirs: np.ndarray) -> list[float]:
    """One for each object that covers over 200 pixels in either segmentation."""
    pairs = [(ours == label, theirs == label) for label in range(1, max(ours.max(), theirs.max()) + 1)]
    return [(a & b).sum() / (a | b).sum() for a, b in pairs if max(a.sum(), b.sum()) > MIN_PIXELS]


def psnr(ours: np.ndarray, theirs: np.ndarray) -> float:
    return 10 * math.log10(255**2 / np.mean((ours.astype(float) - theirs) ** 2))


def save_side_by_side(pairs: list[tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    side, columns = len(pairs[0][0]) + 4, min(len(pairs), SCENES_PER_ROW)
    sheet = Image.new("RGB", (columns * side - 4, 2 * side * math.ceil(len(pairs) / columns) - 4), "white")
    for index, pair in enumerate(pairs):
        for row, (name, picture) in enumerate(zip(("fast", "Kubric"), pair, strict=True)):
            x, y = index % columns * side, (index // columns * 2 + row) * side
            sheet.paste(Image.fromarray(picture), (x, y))
            ImageDraw.Draw(sheet).text((x + 6, y + side - 26), name, fill="black", font_size=15)
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path, quality=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=10)
    parser.add_argument("--samples", type=int, help="per pixel (default: Kubric's, 128)")
    parser.add_argument("--assets", action="append", help="as for `cabot generate` (default: builtin)")
    parser.add_argument("--picture", type=Path, help="also save the pictures, side by side, in this file")
    args = parser.parse_args()

    library = AssetLibrary(args.assets or ["builtin"])
    pairs, all_ious, rows = [], [], []
    print(
        f"{'scene':<14}{'objects':>8}{'mean IoU':>10}{'least':>8}{'PSNR, dB':>10}{'on objects':>12}{'Kubric CPU s':>14}"
    )

    def show(name: str, ious: list[float], whole: float, on_objects: float, seconds: float) -> None:
        masks = f"{len(ious):>8}{np.mean(ious):>10.4f}{min(ious):>8.4f}"
        print(f"{name:<14}{masks}{whole:>10.1f}{on_objects:>12.1f}{seconds:>14.1f}", flush=True)

    for seed in range(args.scenes):
        scene = random_scene(seed, library)
        kubric, poses = KubricRenderer(scene, args.samples), [viewpoint(scene, seed)]
        ours, theirs = open_renderer(scene).render(poses), kubric.render(poses)
        ious, on_objects = mask_ious(ours.segmentation, theirs.segmentation), theirs.segmentation > 0
        rows.append(
            (
                psnr(ours.rgb, theirs.rgb),
                psnr(ours.rgb[on_objects], theirs.rgb[on_objects]),
                kubric.cpu_seconds,
            )
        )
        show(f"{seed} {scene.objects[0].category}", ious, *rows[-1])
        pairs.append((ours.rgb[0], theirs.rgb[0]))
        all_ious += ious
    show("all", all_ious, *np.mean(rows, axis=0))
    if args.picture:
        save_side_by_side(pairs, args.picture)


if __name__ == "__main__":
    main()
