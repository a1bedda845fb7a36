"""Watch CaBOT fly around a scene and describe it."""

import argparse
import json
import textwrap
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explore_and_tell.commands import options
from explore_and_tell.commands.output import Output, report_progress
from explore_and_tell.commands.startup import seldom_collecting
from explore_and_tell.resources import DEFAULT_MODEL, ROOMS_MODEL

if TYPE_CHECKING:
    from datasets_etcap.assets.library import AssetLibrary
    from datasets_etcap.simulator.episode import Episode, Task
    from explore_and_tell.agents.interfaces import Navigator
    from explore_and_tell.agents.separate import SeparateCabot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    scene = parser.add_mutually_exclusive_group()
    scene.add_argument(
        "--seed", type=options.non_negative_int, metavar="N", help="of a new scene (default: 0)"
    )
    scene.add_argument("--scene", type=Path, metavar="FILE", help="a scene.json to explore instead")
    parser.add_argument(
        "--replay", type=Path, metavar="FILE", help="an episode.json of --scene, to fly again move for move"
    )
    options.add_world(parser, "that of --scene, or else tabletop")
    options.add_assets(parser)
    options.add_model(parser)
    options.add_names(parser)
    options.add_device(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/explore"),
        metavar="DIR",
        help="for episode.gif, episode.json and scene.json (default: runs/explore)",
    )
    options.add_episode_rules(parser)
    options.add_renderer(parser)
    options.add_vlm(parser)


@seldom_collecting()
def run(args: argparse.Namespace) -> Output:
    from datasets_etcap.assets.library import AssetLibrary
    from datasets_etcap.errors import InputError
    from explore_and_tell.agents.separate import starting_cabot
    from explore_and_tell.checkpoint import check_takes_names, check_world
    from explore_and_tell.episode_file import episode_record
    from explore_and_tell.wording import object_in_words

    names, vlm = options.given_names(args), options.given_vlm(args, alone=True)
    if args.replay and (vlm or not args.scene):
        raise InputError("--replay needs --scene with the scene.json that came with it, and takes no --vlm")
    is_indoors = _world_name(args) == "rooms"
    if vlm is None:
        args.model = ROOMS_MODEL if is_indoors and args.model == DEFAULT_MODEL else args.model
        check_world(args.model, _world_name(args))
        check_takes_names(args.model, names)
    with nullcontext() if vlm or is_indoors else starting_cabot() as cabot:
        library = AssetLibrary(options.asset_sources(args))
        task = _set_task(args, library)
        args.out.mkdir(parents=True, exist_ok=True)
        if vlm:
            from explore_and_tell.commands.vlm_alone import explore_with_vlm

            episode, paragraph, transcript = explore_with_vlm(
                vlm, args.device, task, args.rules, args.renderer
            )
        elif is_indoors:
            (episode, paragraph), transcript = _through_rooms(args, task), {}
        else:
            assert cabot is not None
            (episode, paragraph), transcript = _with_cabot(cabot, args, task, library, names), {}
    files = _save(args.out, task, episode, paragraph)
    if transcript:
        from datasets_etcap.files import write_text

        files["transcript"] = str(args.out / "transcript.json")
        write_text(args.out / "transcript.json", json.dumps(transcript, indent=1))

    objects = [
        {
            "category": item.category,
            "colour": item.asset.appearance.colour,
            "description": object_in_words(item),
            "source": item.asset.source,
            "largest_area": max(areas[index] for areas in episode.areas),
        }
        for index, item in enumerate(task.scene.objects)
    ]
    data = episode_record(episode, paragraph) | {"objects": objects, "files": files} | transcript
    return Output(data, _in_words(data, vlm.name if vlm else "CaBOT"))


def _world_name(args: argparse.Namespace) -> str:
    from datasets_etcap.errors import InputError
    from datasets_etcap.simulator.scene_file import holds_a_room

    if not args.scene:
        return args.world or "tabletop"
    held = "rooms" if holds_a_room(args.scene) else "tabletop"
    if args.world not in (None, held):
        raise InputError(f"{args.scene}: is a scene of the {held} world, not of --world {args.world}")
    return held


def _flown(args: argparse.Namespace, task: "Task", navigator: "Navigator") -> "Episode":
    from explore_and_tell.replay import replay_episode
    from explore_and_tell.runner import run_episodes

    if args.replay:
        return replay_episode(task.scene, args.replay)
    return run_episodes([task], navigator, args.rules, args.renderer)[0]


def _through_rooms(args: argparse.Namespace, task: "Task") -> tuple["Episode", str]:
    from explore_and_tell.agents.interfaces import Observation
    from explore_and_tell.agents.rooms import RoomsAgent
    from explore_and_tell.checkpoint import load_rooms_model

    agent = RoomsAgent(load_rooms_model(args.model, args.device))
    report_progress("Flying")
    episode = _flown(args, task, agent)
    return episode, agent.describe_flights([Observation.of(0, task, episode)])[0]


def _with_cabot(
    cabot: "SeparateCabot",
    args: argparse.Namespace,
    task: "Task",
    library: "AssetLibrary",
    names: tuple[str, ...],
) -> tuple["Episode", str]:
    import explore_and_tell.drawing.animation  # noqa: F401 - while the model's imports go on
    from datasets_etcap.simulator.rendering import open_renderer
    from explore_and_tell.checkpoint import is_open

    if is_open(args.model):  # every category of the sources: this scene's would give away what it holds
        names = (*library.placing_categories, *sorted(library.own_furniture), *names)
    report_progress("Loading CaBOT")
    open_renderer(task.scene).render([task.start])  # loads the compiled renderer, likewise
    cabot.load(args.model, args.device, names)
    report_progress("Flying")
    episode = _flown(args, task, cabot)
    return episode, cabot.describe([episode.pictures])[0]


def _set_task(args: argparse.Namespace, library: "AssetLibrary") -> "Task":
    import numpy as np

    from datasets_etcap.simulator.occupancy import Occupancy
    from datasets_etcap.simulator.scene_file import load_scene, scene_to_json
    from datasets_etcap.simulator.starts import evaluation_start, random_start
    from datasets_etcap.worlds import world_named, world_of

    sources = options.asset_sources(args)
    if args.scene:
        scene = load_scene(args.scene, library)
    else:
        report_progress("Dropping objects")
        # Built-in objects are of categories that the checkpoint knows, but none that it has seen.
        scene = world_named(_world_name(args)).random_scene(
            args.seed or 0, library, "held_out" if sources == ("builtin",) else "any"
        )
    # The start follows from the scene, so that its file gives the same flight again.
    rng = np.random.default_rng(zlib.crc32(scene_to_json(scene).encode()))
    return world_of(scene).task(
        scene,
        evaluation_start(random_start(rng, Occupancy(scene)), args.rules, args.start, rng, scene.centre),
    )


def _save(folder: Path, task: "Task", episode: "Episode", paragraph: str) -> dict[str, str]:
    from datasets_etcap.files import atomic_path
    from datasets_etcap.simulator.scene_file import save_scene
    from explore_and_tell.drawing.animation import save_gif
    from explore_and_tell.episode_file import save_episode

    paths = {
        "gif": folder / "episode.gif",
        "episode": folder / "episode.json",
        "scene": folder / "scene.json",
    }
    # None replaces an earlier run's file until all three are written.
    with atomic_path(paths["scene"]) as scene_path, atomic_path(paths["episode"]) as episode_path:
        save_scene(task.scene, scene_path)
        save_episode(episode_path, episode, paragraph)
        save_gif(paths["gif"], task.scene, episode, paragraph)
    return {name: str(path) for name, path in paths.items()}


def _in_words(data: dict[str, Any], agent: str) -> str:
    views = len(data["poses"])
    return "\n".join(
        [
            f"After {views} view{'s' * (views > 1)} under the {data['rules']} rules, {agent} says:",
            textwrap.fill(data["paragraph"], 100, initial_indent="  ", subsequent_indent="  "),
            "",
            "The scene really holds:",
            *(
                f"  - {item['description']}{'' if item['largest_area'] else ' (never in view)'}"
                for item in data["objects"]
            ),
            "",
            f"Watch the flight in {data['files']['gif']}; episode.json and scene.json lie beside it.",
        ]
    )
