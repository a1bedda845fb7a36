"""What a result was measured on: the data, the checkpoint, the agent, the rules and the renderer."""

import inspect
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datasets_etcap.dataset import parse_split, read_manifest
from datasets_etcap.digests import file_digest, files_digest
from datasets_etcap.errors import InputError
from datasets_etcap.simulator.episode import SENSORS
from datasets_etcap.worlds import world_named
from explore_and_tell.agents.arguments import recorded_arguments
from explore_and_tell.agents.custom import check_arguments, find_agent
from explore_and_tell.agents.interfaces import PrivilegedNavigator, asked_sensors
from explore_and_tell.checkpoint import check_takes_names, check_world
from explore_and_tell.evaluation.settings import Settings

_PRIVILEGES = {
    "oracle": "The oracle follows a stored path to a good viewpoint.",
    "rule": "The rule-based navigator reads the segmentation.",
    "planner": "The planner reads the scene, and flies to where every object shows well.",
    "reference": "The paragraph is one of the references, scored against the others.",
}


def provenance(settings: Settings) -> dict[str, Any]:
    record: dict[str, Any] = {
        name: getattr(settings, name)
        for name in (
            "split",
            "limit",
            "navigator",
            "captioner",
            "rules",
            "start",
            "renderer",
            "upper_bound",
            "device",
        )
    }
    if sensors := sensors_of(settings):
        record |= {"world": settings.world, "sensors": list(sensors)}
    if settings.navigator == "joint":
        record["patience"] = settings.patience
    record["assets"] = list(settings.assets)
    manifest = read_manifest(settings.data)
    shards = manifest.files_of("scenes", parse_split(settings.split)[0])
    record["data"] = _identify(settings.data, [settings.data / shard["path"] for shard in shards])
    record["data"]["kind"] = manifest.kind
    if settings.names:
        if settings.captioner not in ("cabot", "template", "blind"):
            raise InputError(f"--names would not be used, as the captioner is {settings.captioner}")
        record["names"] = list(settings.names)
    if settings.needs_model:
        check_world(settings.model, str(settings.world))
        check_takes_names(settings.model, settings.names)
        files = [*settings.model.glob("*.safetensors"), settings.model / "config.json"]
        record["checkpoint"] = _identify(settings.model, files)
    if settings.vlm:
        record["vlm"] = settings.vlm.provenance()
    if settings.agent_args:
        record["agent_args"] = recorded_arguments(settings.agent_args)
    for name in settings.own_agents:
        check_arguments(name, settings.agent_args)
        record["agent_sha256"] = file_digest(Path(inspect.getfile(find_agent(name))))
    return record | {"privileged": _privileges(settings), "version": version("explore-and-tell")}


def sensors_of(settings: Settings) -> tuple[str, ...]:
    """Those that the world gives every agent, and those that the user's classes ask for."""
    world = world_named(str(settings.world))
    asked = [sensor for name in settings.own_agents for sensor in asked_sensors(find_agent(name))]
    return world.granted([sensor for sensor in asked if world.sensors or sensor in SENSORS])


def _identify(folder: Path, files: list[Path]) -> dict[str, str]:
    return {"path": str(folder.resolve()), "sha256": files_digest(files)}


def _privileges(settings: Settings) -> list[str]:
    """Each way in which the run had more than pictures and past actions."""
    found = [_PRIVILEGES[name] for name in (settings.navigator, settings.captioner) if name in _PRIVILEGES]
    if settings.navigator in settings.own_agents and issubclass(
        find_agent(settings.navigator), PrivilegedNavigator
    ):
        found.append(f"{settings.navigator} may read the scene, the pose and the segmentation.")
    if settings.navigator in ("orbit", "sweep") and settings.world == "tabletop":
        found.append(
            f"The {settings.navigator} reads its pose, which the tabletop gives no agent, and no pixels."
        )
    if settings.upper_bound:
        found.append(
            "An upper bound, not a method: each flight ends where CIDEr against the references peaks."
        )
    return found
