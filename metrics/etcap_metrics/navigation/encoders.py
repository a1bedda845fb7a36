"""The image encoders behind IS. Their libraries are imported only when one is loaded."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from etcap_metrics.scores import ScoreUnavailableError

DEFAULT_ENCODER = "openai/clip-vit-base-patch32"
_OPEN_CLIP = "open_clip:"

# Pictures in, one embedding each out: (pictures, width).
ImageEncoder = Callable[[list[Image.Image]], np.ndarray]


def load_encoder(name: str = DEFAULT_ENCODER) -> ImageEncoder:
    """A transformers model's Hub name or folder, or "open_clip:ARCHITECTURE:WEIGHTS" (a tag or a file)."""
    try:
        embed = (
            _open_clip(name.removeprefix(_OPEN_CLIP)) if name.startswith(_OPEN_CLIP) else _transformers(name)
        )
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ScoreUnavailableError(f"the image encoder {name} could not be loaded: {cause:.300}") from error

    def encode(pictures: list[Image.Image]) -> np.ndarray:
        import torch

        with torch.inference_mode():
            return embed(pictures).flatten(1).float().numpy()

    encode.__name__ = name
    return encode


def _transformers(name: str) -> Callable[[list[Image.Image]], Any]:
    from transformers import AutoConfig, AutoImageProcessor, AutoModel, CLIPVisionModelWithProjection

    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    # AutoModel would load this one without its projection.
    is_projected = "CLIPVisionModelWithProjection" in (config.architectures or [])
    loader = CLIPVisionModelWithProjection if is_projected else AutoModel
    model, loading = loader.from_pretrained(name, trust_remote_code=False, output_loading_info=True)
    # A classifier's checkpoint has no pooler, and the random one put in its place must not be used.
    has_pooler = not any("pooler" in key for key in loading["missing_keys"])
    forward = getattr(model, "get_image_features", model)

    def embed(pictures: list[Image.Image]) -> Any:
        pixels = processor(images=pictures, return_tensors="pt")["pixel_values"]
        output = forward(pixel_values=pixels.to(model.dtype))
        if is_projected:
            return output.image_embeds
        pooled = output.get("pooler_output") if has_pooler else None
        return output.last_hidden_state[:, 0] if pooled is None else pooled

    return embed


def _open_clip(name: str) -> Callable[[list[Image.Image]], Any]:
    architecture, _, weights = name.partition(":")
    if not weights:  # open_clip would carry on with random ones
        raise ValueError("name its weights too, as in open_clip:ViT-B-32-quickgelu:openai")
    try:
        import open_clip
    except ImportError as error:
        raise ImportError("it needs the clip extra: in a clone, pip install '.[clip]'") from error
    import torch

    model, _, prepare = open_clip.create_model_and_transforms(architecture, pretrained=weights)
    model.eval()
    return lambda pictures: model.encode_image(torch.stack([prepare(picture) for picture in pictures]))
