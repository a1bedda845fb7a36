"""The agent that explores rooms. One memory serves both its choice of views and its paragraph."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from .boxes import box_overlap
from .configuration_rooms import CabotRoomsConfig
from .crop_encoder import CropEncoder, cut_crops
from .finder import Finder, proposals
from .modeling_perception import split_readings
from .processing_cabot import Picture, as_image, normalise_pictures
from .room_explorer import next_action
from .room_geometry import grid_rays
from .room_memory import Glimpse, Layout, RoomMemory
from .room_perception import Altimeter, Placer, RangeFinder
from .room_writing import write_paragraph

_SAME_BOX = 0.6


class CabotRooms(PreTrainedModel):
    """For each view, `remember` it and fly the action that `choose_action` gives. Then `describe` the room."""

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

    def new_memory(self) -> RoomMemory:
        return RoomMemory(self.config, self.lay_out)

    def remember(
        self,
        memory: RoomMemory,
        picture: Picture,
        odometry: Sequence[float],
        action: Sequence[float] | None = None,
    ) -> None:
        """`odometry` is (x, y, z, heading, elevation). `action`, the one that led here, tells it of bumps."""
        pose = np.asarray(odometry, float)
        if pose.shape != (5,) or not np.isfinite(pose).all():
            raise ValueError(
                f"odometry must be five finite numbers (x, y, z, heading, elevation), not {odometry!r:.80}"
            )
        memory.add(
            self.glimpse(picture, pose[4]),
            pose.tolist(),
            None if action is None else list(map(float, action)),
        )

    def choose_action(self, memory: RoomMemory) -> tuple[float, ...]:
        """(forward, left, up, turn_left, look_up). Five zeros mean that more views would not pay."""
        if not memory.poses:
            raise ValueError("the memory is empty: remember the first view before choosing an action")
        return next_action(memory)

    def describe(self, memory: RoomMemory) -> str:
        return write_paragraph(memory.objects(), self.config)

    @torch.no_grad()
    def glimpse(self, picture: Picture, elevation: float) -> Glimpse:
        config, image = self.config, as_image(picture)
        if image.width != image.height:
            raise ValueError(
                f"a room's pictures are square, and {config.field_of_view:g}° wide, not {image.size}"
            )
        pixels = normalise_pictures(np.array(image.resize((config.image_size,) * 2))[None]).to(
            self.device, self.dtype
        )
        fine, middle = self.finder.features(pixels)
        log_height, log_spread = self.altimeter(middle, self._number(elevation))[0].tolist()

        boxes, scores = proposals(
            *self.finder.maps(fine), config.sightings_per_view, config.furniture_per_view
        )
        is_outdone = (box_overlap(boxes[0, :, None], boxes[0]) > _SAME_BOX) & (scores[0, :, None] < scores[0])
        chosen = (scores > config.score_threshold) & ~is_outdone.any(-1)
        summaries = self.crop_encoder.summarise(
            cut_crops(pixels, boxes, chosen, config.crop_size), boxes[chosen]
        )
        readings = split_readings(self.crop_encoder.read(summaries), config)
        realness = scores[chosen].sqrt() * (1 - readings.category_logits.softmax(-1)[:, -1])
        evidence = (
            realness,
            readings.category_logits[:, :-1].log_softmax(-1),
            readings.colour_logits.softmax(-1),
            readings.attribute_logits.sigmoid(),
            readings.identities,
        )
        return Glimpse(
            (fine, middle),
            log_height,
            float(np.exp(log_spread - 1)),
            boxes[chosen],
            summaries,
            *map(_array, evidence),
        )

    @torch.no_grad()
    def lay_out(self, glimpse: Glimpse, elevation: float, height: float) -> Layout:
        camera, count = (self._number(elevation), self._number(height)), len(glimpse.boxes)
        survey = self.range_finder(*glimpse.features, *camera)
        rays = grid_rays(survey.log_depths.shape[-1], camera[0], self.config.field_of_view)
        places = self.placer(
            glimpse.summaries,
            glimpse.boxes,
            survey.log_depths.expand(count, -1, -1),
            *(each.expand(count) for each in camera),
        )
        return Layout(
            _array((rays * survey.log_depths.exp()[..., None])[0]),
            _array(survey.log_spreads[0].clamp(-5, 1).exp()),
            survey.kind_logits[0].argmax(0).cpu().numpy(),
            _array(places.centres),
            _array(places.frames),
            _array((places.log_spreads.clamp(-5, 1) + places.offsets[:, :1]).exp()),
            _array(places.log_sizes),
        )

    def _number(self, value: float) -> Tensor:
        return torch.tensor([value], dtype=torch.float32, device=self.device)


def _array(values: Tensor) -> np.ndarray:
    return values.cpu().double().numpy()
