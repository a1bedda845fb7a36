"""The scene file: JSON that holds each object and its settled pose, the lights and the world."""

import json
import math
from pathlib import Path
from typing import Any

from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.errors import InputError, check_format_version
from datasets_etcap.files import write_text
from datasets_etcap.simulator.interior_file import interior_from_record, interior_to_record
from datasets_etcap.simulator.json_fields import read_entries, read_number, read_numbers, shown
from datasets_etcap.simulator.scene import CEILING_LAMP, STUDIO_LIGHTS, Light, Scene, SceneObject, Shell
from datasets_etcap.simulator.world import ORIGIN, PAPER_BOUNDS, Bounds

FORMAT_VERSION = 3
MAX_FILE_BYTES = 2_000_000
MAX_SCENE_OBJECTS = 64
MAX_LIGHTS = 8
MAX_LAMPS = 32  # of an interior
MAX_DISTANCE = 1000.0  # metres from the origin
MAX_INTENSITY = 1e6
_FARTHEST_CELL = 2500


def scene_to_json(scene: Scene) -> str:
    objects: list[dict[str, Any]] = [
        {"position": item.position, "quaternion": item.quaternion, "asset": item.asset.to_record()}
        for item in scene.objects
    ]
    world: dict[str, Any] = {}
    if (scene.bounds, scene.focus, scene.shell) != (PAPER_BOUNDS, ORIGIN, Shell()):
        world = {"bounds": scene.bounds._asdict(), "focus": scene.focus, "shell": scene.shell._asdict()}
    # Version 2 adds a mesh's reading and the world, so a scene with neither stays open to every release.
    version = 2 if world or any("reading" in item["asset"] for item in objects) else 1
    if scene.interior is not None:
        world["interior"], version = interior_to_record(scene.interior), 3
    document = {
        "format_version": version,
        **world,
        "floor_height": scene.floor_height,
        "lights": [light._asdict() for light in scene.lights],
        "objects": objects,
    }
    return json.dumps(document, separators=(",", ":"), allow_nan=False, default=lambda array: array.tolist())


def scene_from_json(text: str | bytes, library: AssetLibrary | None = None, name: str = "scene") -> Scene:
    """Read a scene. `library` must hold its real meshes, if it has any; errors begin with `name`."""
    document = _document(text, name)
    library = AssetLibrary() if library is None else library
    objects = read_entries(document, "objects", 1, MAX_SCENE_OBJECTS, name)
    lights = read_entries(document, "lights", 0, MAX_LAMPS if "interior" in document else MAX_LIGHTS, name)
    fields = (
        tuple(_object(entry, library, f"{name}: objects[{index}]") for index, entry in enumerate(objects)),
        tuple(_light(entry, f"{name}: lights[{index}]") for index, entry in enumerate(lights)),
        read_number(document.get("floor_height"), -MAX_DISTANCE, MAX_DISTANCE, f"{name}: floor_height"),
    )
    try:
        return Scene(*fields, **_world(document))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def save_scene(scene: Scene, path: str | Path) -> None:
    write_text(path, scene_to_json(scene) + "\n")


def load_scene(path: str | Path, library: AssetLibrary | None = None) -> Scene:
    return scene_from_json(_content(path), library, str(path))


def holds_a_room(path: str | Path) -> bool:
    """Whether a scene file has an interior. It builds no object."""
    return "interior" in _document(_content(path), str(path))


def _content(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None


def _document(text: str | bytes, name: str) -> dict[str, Any]:
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{name}: is larger than a scene file may be ({MAX_FILE_BYTES // 10**6} MB)")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: is not valid JSON ({error})") from None
    if not isinstance(document, dict):
        raise InputError(f"{name}: is not a scene file, which holds one JSON object")
    check_format_version(document.get("format_version"), FORMAT_VERSION, name)
    return document


def _world(document: dict[str, Any]) -> dict[str, Any]:
    """Those of a scene's `bounds`, `focus`, `shell` and `interior` that the file gives."""
    world: dict[str, Any] = {key: document[key] for key in ("bounds", "focus", "shell") if key in document}
    if world and document["format_version"] < 2:
        raise InputError(f"{next(iter(world))} needs format_version 2")
    for key, kind in (("bounds", Bounds), ("shell", Shell)):
        if key in world and (not isinstance(world[key], dict) or set(world[key]) != set(kind._fields)):
            raise InputError(
                f"{key} must be a JSON object of {' and '.join(kind._fields)}, not {shown(world[key])}"
            )
    if "bounds" in world:
        ends = [
            read_numbers(world["bounds"][end], 3, -_FARTHEST_CELL, _FARTHEST_CELL, f"bounds.{end}")
            for end in Bounds._fields
        ]
        if any(index % 1 for end in ends for index in end):
            raise InputError(f"bounds are cells, and so whole numbers, not {shown(world['bounds'])}")
        world["bounds"] = Bounds(*((int(x), int(y), int(z)) for x, y, z in ends))
    if world.get("focus") is not None:
        world["focus"] = read_numbers(world["focus"], 3, -MAX_DISTANCE, MAX_DISTANCE, "focus")
    if "shell" in world:
        world["shell"] = Shell(read_number(world["shell"]["floor_albedo"], 0, 1, "shell.floor_albedo"))
    if "interior" in document:
        if document["format_version"] < 3:
            raise InputError("interior needs format_version 3")
        world["interior"] = interior_from_record(document["interior"])
    return world


def _object(entry: dict[str, Any], library: AssetLibrary, where: str) -> SceneObject:
    position = read_numbers(entry.get("position"), 3, -MAX_DISTANCE, MAX_DISTANCE, f"{where}.position")
    quaternion = read_numbers(entry.get("quaternion"), 4, -1.01, 1.01, f"{where}.quaternion")
    if abs(math.hypot(*quaternion) - 1) > 0.01:
        raise InputError(f"{where}.quaternion must have length 1, not {math.hypot(*quaternion):.3g}")
    if not isinstance(entry.get("asset"), dict):
        raise InputError(f"{where}.asset must be a JSON object, not {shown(entry.get('asset'))}")
    try:
        asset = library.restore(entry["asset"])
    except InputError as error:
        raise InputError(f"{where}.asset: {error}") from None
    return SceneObject(asset, position, quaternion)


def _light(entry: dict[str, Any], where: str) -> Light:
    names = [*(light.name for light in STUDIO_LIGHTS), CEILING_LAMP]  # a light's name sets its kind and size
    if entry.get("name") not in names:
        raise InputError(f"{where}.name must be one of {', '.join(names)}, not {shown(entry.get('name'))}")
    position = read_numbers(entry.get("position"), 3, -MAX_DISTANCE, MAX_DISTANCE, f"{where}.position")
    if math.hypot(*position) < 1e-3:
        raise InputError(f"{where}.position must not be the origin, at which every light aims")
    intensity = read_number(entry.get("intensity"), 0, MAX_INTENSITY, f"{where}.intensity")
    return Light(entry["name"], position, intensity, read_numbers(entry.get("rgb"), 3, 0, 1, f"{where}.rgb"))
