"""The agent that explores rooms."""

from transformers import PreTrainedModel

from .configuration_rooms import CabotRoomsConfig
from .crop_encoder import CropEncoder
from .finder import Finder
from .room_perception import Altimeter, Placer, RangeFinder


class CabotRooms(PreTrainedModel):
    config: CabotRoomsConfig
    config_class = CabotRoomsConfig
    base_model_prefix = "rooms"
    main_input_name = "pixel_values"

    def __init__(self, config: CabotRoomsConfig) -> None:
        super().__init__(config)
        self.finder = Finder(config)
        self.crop_encoder = CropEncoder(config)
        self.altimeter = Altimeter(config)
        self.range_finder = RangeFinder(config)
        self.placer = Placer(config)
        self.post_init()
