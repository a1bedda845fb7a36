"""The configuration of the agent that explores rooms."""

from typing import Any

from .configuration_cabot import CabotPerceptionConfig


class CabotRoomsConfig(CabotPerceptionConfig):
    """Its networks, what it knows of its camera and of rooms, and how it remembers and chooses views."""

    model_type = "cabot_rooms"

    sightings_per_view: int = 12
    furniture_per_view: int = 4  # of those
    survey_width: int = 64
    image_size: int = 256
    field_of_view: float = 79.0
    nouns: Any = None  # for each category, what it is called; the first is said
    furniture: tuple[str, ...] | list[str] = ()  # the categories that other things lie on
