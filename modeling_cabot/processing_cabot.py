"""From pictures and paragraphs to tensors, and from token ids back to paragraphs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import BatchFeature, ProcessorMixin

Picture = Image.Image | np.ndarray

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
_BACKGROUND = (170, 170, 170)  # near the floor's grey, so that the model takes it for nothing


def normalise_pictures(pictures: np.ndarray | torch.Tensor) -> torch.Tensor:
    """(..., H, W, 3) uint8 -> (..., 3, H, W), by ImageNet's statistics."""
    values = torch.as_tensor(pictures).to(torch.float32, copy=True)
    mean, std = values.new_tensor(IMAGENET_MEAN), values.new_tensor(IMAGENET_STD)
    # Broadcasting over whole rows is several times faster than over three channels.
    width = values.shape[-2]
    values = values.flatten(-2).mul_((1 / (255 * std)).repeat(width)).sub_((mean / std).repeat(width))
    return values.unflatten(-1, (width, 3)).movedim(-1, -3)


def tidy_paragraph(text: str) -> str:
    """Restore the capitals and the spacing that an uncased tokenizer loses."""
    text = re.sub(r" ?(['-]) ?", r"\1", re.sub(r" ([.,;:!?])", r"\1", text.strip()))
    return re.sub(r"(^|[.!?] )([a-z])", lambda match: match[1] + match[2].upper(), text)


class CabotProcessor(ProcessorMixin):
    """`processor(images=views)` for one flight, or `processor(images=[views, views, ...])` for a batch.

    A picture that is not square is padded, never stretched or cut.
    """

    def __init__(self, tokenizer: Any, image_size: int = 256, **kwargs: Any) -> None:
        self.image_size = image_size
        super().__init__(tokenizer, **kwargs)

    def __call__(
        self,
        images: Picture | Sequence[Any] | None = None,
        text: str | Sequence[str] | None = None,
        return_tensors: str = "pt",
        **tokenizer_options: Any,
    ) -> BatchFeature:
        """`pixel_values` (B, T, 3, H, W) and `view_mask` (B, T); `input_ids` and `attention_mask` for text."""
        features = {}
        if images is not None:
            flights = _as_flights(images)
            lengths = torch.tensor([len(flight) for flight in flights])
            pictures = np.zeros(
                (len(flights), int(lengths.max()), self.image_size, self.image_size, 3), np.uint8
            )
            for row, flight in enumerate(flights):
                for column, picture in enumerate(flight):
                    pictures[row, column] = self._fit(picture)
            features["pixel_values"] = normalise_pictures(pictures)
            features["view_mask"] = torch.arange(pictures.shape[1]) < lengths[:, None]
        if text is not None:
            options = {
                "padding": True,
                "truncation": True,
                "return_token_type_ids": False,
            } | tokenizer_options
            features |= self.tokenizer(
                [text] if isinstance(text, str) else list(text), return_tensors="pt", **options
            )
        return BatchFeature(features, tensor_type=return_tensors)

    def decode(self, token_ids: Any, skip_special_tokens: bool = True, **kwargs: Any) -> str:
        return tidy_paragraph(
            self.tokenizer.decode(token_ids, skip_special_tokens=skip_special_tokens, **kwargs)
        )

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        return [self.decode(token_ids, **kwargs) for token_ids in sequences]

    @property
    def model_input_names(self) -> list[str]:
        return ["pixel_values", "view_mask", "input_ids", "attention_mask"]

    def _fit(self, picture: Picture) -> np.ndarray:
        side = self.image_size
        if isinstance(picture, np.ndarray):
            if picture.dtype != np.uint8:
                raise ValueError(f"a picture given as an array must be uint8, not {picture.dtype}")
            if picture.shape == (side, side, 3):
                return picture
            picture = Image.fromarray(picture)
        if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        opaque = Image.alpha_composite(Image.new("RGBA", picture.size, _BACKGROUND), picture.convert("RGBA"))
        width, height = (max(1, round(side * length / max(opaque.size))) for length in opaque.size)
        square = Image.new("RGB", (side, side), _BACKGROUND)
        square.paste(opaque.resize((width, height)), ((side - width) // 2, (side - height) // 2))
        return np.asarray(square)


def is_picture(value: Any) -> bool:
    return isinstance(value, Image.Image) or (isinstance(value, np.ndarray) and value.ndim in (2, 3))


def _as_flights(images: Any) -> Sequence[Sequence[Picture]]:
    if is_picture(images):
        return [[images]]
    flights = [images] if len(images) == 0 or is_picture(images[0]) else images
    for row, flight in enumerate(flights):
        if len(flight) == 0 or not all(map(is_picture, flight)):
            raise ValueError(f"flight {row} must be one or more PIL images or uint8 arrays")
    return flights
