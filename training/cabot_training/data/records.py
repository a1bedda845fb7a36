"""Choosing among a split's scenes, and what each must have."""

from cabot_training.data.labels import Facts
from datasets_etcap.annotation import scene_facts
from datasets_etcap.dataset import SceneRecord
from datasets_etcap.errors import InputError
from datasets_etcap.simulator import Scene


def scene_of(record: SceneRecord) -> Scene:
    if record.scene is None:
        raise InputError(
            f"scene {record.scene_id}: was imported without its metadata or assets, so it cannot be rendered"
        )
    return record.scene


def facts_of(record: SceneRecord) -> Facts:
    return record.facts or scene_facts(scene_of(record))


def spread(count: int, limit: int | None) -> list[int]:
    """At most `limit` of `count` indices, evenly spaced."""
    chosen = min(count, limit or count)
    return [index * count // chosen for index in range(chosen)]
