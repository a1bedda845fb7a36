"""What a checkpoint says of pictures that are not a flight's own: empty ones, compressed ones, and close-ups.

The flights and the objects are those of the `meshes` row of real_objects.py.
"""

import argparse
import io
from collections.abc import Callable

import numpy as np
from PIL import Image
from real_objects import settings_of

from datasets_etcap.annotation import vocabulary
from datasets_etcap.dataset import read_scenes
from datasets_etcap.simulator import Scene, SceneObject, Task, look_at, open_renderer, random_scene
from etcap_metrics import grounding_scores
from explore_and_tell import CabotCaptionerAgent, CabotNavigatorAgent, load_cabot, run_episodes


def pictures_of_nothing(rng: np.random.Generator) -> dict[str, list[np.ndarray]]:
    scene = random_scene(0)
    away = [(6.0, 0.0, rng.uniform(0.1, 4), rng.uniform(-60, 60), rng.uniform(-60, 20)) for _ in range(34)]
    views = open_renderer(scene).render(away)
    assert not views.segmentation.any()
    colours = [(0, 0, 0), (255, 255, 255), *rng.integers(0, 256, (31, 3))]
    noise = [rng.uniform(0, 256, (256, 256, 3)) for _ in range(11)]
    noise += [rng.normal(128, rng.uniform(10, 80), (256, 256, 3)) for _ in range(11)]
    noise += [rng.uniform(0, 256, (256, 256, 1)).repeat(3, -1) for _ in range(11)]
    return {
        "bare floor": list(views.rgb),
        "flat colours": [np.full((256, 256, 3), colour, np.uint8) for colour in colours],
        "noise": [picture.clip(0, 255).astype(np.uint8) for picture in noise],
    }


def saved_again(side: int, quality: int) -> Callable[[np.ndarray], np.ndarray]:
    def change(picture: np.ndarray) -> np.ndarray:
        buffer = io.BytesIO()
        Image.fromarray(picture).resize((side, side)).save(buffer, "JPEG", quality=quality)
        return np.asarray(Image.open(buffer))

    return change


def close_up(item: SceneObject, rng: np.random.Generator) -> np.ndarray:
    """The object alone on the floor, from 1 m."""
    alone = SceneObject(item.asset)
    side, middle = rng.uniform(0, 2 * np.pi), alone.corners.mean(axis=0)
    position = middle + np.array([0.87 * np.cos(side), 0.87 * np.sin(side), 0.5])
    return open_renderer(Scene((alone,))).render([look_at(position, middle)]).rgb[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", choices=("test", "validation"), default="test")
    parser.add_argument("--model", default="etcap/cabot", help="a folder, or `open`")
    parser.add_argument("--scenes", type=int, default=50, help="0 for the empty pictures alone")
    args = parser.parse_args()
    model, processor = load_cabot(args.model)
    captioner, rng = CabotCaptionerAgent(model, processor), np.random.default_rng(1)

    def categories(picture: np.ndarray) -> list[str]:
        return [item.category for item in captioner.detect([captioner.perceive([picture])])[0]]

    for kind, pictures in pictures_of_nothing(rng).items():
        print(
            f"{kind}: {sum(bool(categories(picture)) for picture in pictures)} of {len(pictures)} get an object"
        )
    if not args.scenes:
        return

    settings = settings_of("meshes", args.split, args.scenes)
    records = list(read_scenes(settings["data"], settings["split"]))[: args.scenes]
    tasks = [Task(record.scene, record.trajectories[0].poses[0]) for record in records]
    episodes = run_episodes(tasks, CabotNavigatorAgent(model, processor))
    changes = {
        "as rendered": np.asarray,
        "JPEG 60": saved_again(256, 60),
        "160 pixels, JPEG 75": saved_again(160, 75),
    }
    for name, change in changes.items():
        paragraphs = captioner.describe([list(map(change, episode.pictures)) for episode in episodes])
        scores = grounding_scores(paragraphs, [record.facts for record in records], vocabulary()).scores
        print(f"{name}: object F1 {scores['object_f1']:.3f} on {len(records)} flights")

    small = {item.asset.id: item for task in tasks for item in task.scene.objects[1:]}
    named = sum(item.category in categories(close_up(item, rng)) for item in small.values())
    print(f"from 1 m: {named} of {len(small)} small objects are named")


if __name__ == "__main__":
    main()
