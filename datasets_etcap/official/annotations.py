"""The release's annotation files, read one record at a time: they are too large to load whole."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import ijson

from datasets_etcap.annotation.planner import Trajectory
from datasets_etcap.errors import InputError, first_line
from datasets_etcap.simulator.labels import label_to_action
from datasets_etcap.simulator.world import Pose, cell_position, look_at, nearest_cell

_TRAJECTORY_KEYS = ("navigation_data", "naivgation_data")  # the authors' code, and their README


class AnnotatedPath(NamedTuple):
    trajectory: Trajectory
    pictures: list[str]  # relative to the scene's folder


def stream_list(path: Path) -> Iterator[Any]:
    """The items of the JSON list that a file holds."""
    with path.open("rb") as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
        try:
            events = ijson.parse(SimpleNamespace(read=lambda size: text.read(size).encode()), use_float=True)
            if next(events)[1] != "start_array":
                raise InputError(f"{path}: must hold a JSON list of scenes")
            yield from ijson.items(events, "item")
        except (ijson.JSONError, UnicodeError) as error:
            raise InputError(f"{path}: is not valid JSON ({first_line(error)})") from error


def annotation_file(root: Path, name: str) -> Path | None:
    """The file of a split such as "val_common": the one with paragraphs, if it is there."""
    paths = (root / "anno" / f"{kind}_v1_{name}.json" for kind in ("navicaption", "navigation"))
    return next((path for path in paths if path.is_file()), None)


def scene_id_of(record: Any) -> str | None:
    """None unless it is safe as the name of a folder. One file has it as a number, and the others as text."""
    value = record.get("scene_id") if isinstance(record, dict) else None
    return str(value) if type(value) in (int, str) and re.fullmatch(r"[\w-]{1,64}", str(value)) else None


def trajectory_records(record: dict[str, Any]) -> list[Any]:
    return _list(record, next((key for key in _TRAJECTORY_KEYS if key in record), _TRAJECTORY_KEYS[0]))


def paragraphs(record: dict[str, Any], key: str) -> list[str]:
    """Exactly as they were written. The files for navigation alone have none."""
    return [] if record.get(key) in (None, []) else _texts(record, key)


def parse_flight(record: Any) -> AnnotatedPath:
    """The `shorter_` form of a trajectory, which is the one that the paper uses."""
    if not isinstance(record, dict) or not all(
        isinstance(record.get(k), str) for k in ("pathid", "render_dir")
    ):
        raise InputError("a trajectory needs text for 'pathid' and 'render_dir'")
    try:
        poses = _poses(_list(record, "shorter_positions"))
        actions = [label_to_action(label) for label in _list(record, "shorter_actions")]
        names = _texts(record, "shorter_images")
        goal_captions = paragraphs(record, "final_view_captions")
        if not len(poses) == len(actions) == len(names):
            raise InputError(f"has {len(poses)} positions, {len(actions)} actions and {len(names)} pictures")
        if not actions[-1].is_stop:
            raise InputError("its last action is not stop")
    except InputError as error:
        raise InputError(f"trajectory {record['pathid']!r}: {error}") from None
    folder = record["render_dir"].strip("/")
    pictures = [f"{folder}/{name}" if folder else name for name in names]
    return AnnotatedPath(Trajectory(poses, actions, goal_captions, record["pathid"]), pictures)


def _poses(cells: list[Any]) -> list[Pose]:
    poses: list[Pose] = []
    for cell in cells:
        is_three_numbers = isinstance(cell, list) and [type(i) in (int, float) for i in cell] == [True] * 3
        if not is_three_numbers or list(nearest_cell(cell_position(cell))) != cell:
            raise InputError(f"{cell!r:.60} is not a cell of the grid")
        poses.append(look_at(cell_position(cell), heading=poses[-1].heading if poses else 0.0))
    return poses


def _list(record: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(record.get(key), list) or not record[key]:
        raise InputError(f"{key!r} is missing, empty or not a list")
    return record[key]


def _texts(record: dict[str, Any], key: str) -> list[str]:
    if not all(isinstance(text, str) for text in _list(record, key)):
        raise InputError(f"{key!r} must be a list of texts")
    return record[key]
