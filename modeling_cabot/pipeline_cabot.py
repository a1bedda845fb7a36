"""The `embodied-captioning` pipeline."""

from os import PathLike, fspath
from typing import Any

from transformers import Pipeline
from transformers.image_utils import load_image

from .processing_cabot import is_picture

TASK = "embodied-captioning"


def _is_view(value: Any) -> bool:
    return is_picture(value) or isinstance(value, str | PathLike)


class EmbodiedCaptioningPipeline(Pipeline):
    """Describes a scene, given views of it or a Gymnasium environment to explore.

    Views are pictures or paths: a list of them is one flight, and a list of lists is several. An
    environment is reset (with `seed`, if given) and flown until the navigator stops. Each result has
    `generated_text`, and after exploring also `images` and `actions`. Other options go to `generate`.
    """

    _load_processor = True
    _load_image_processor = False
    _load_feature_extractor = False
    _load_tokenizer = False

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        if _is_view(inputs):
            inputs = {"images": [inputs]}
        elif isinstance(inputs, list | tuple) and (not inputs or _is_view(inputs[0])):
            inputs = {"images": inputs}
        elif hasattr(inputs, "step"):
            inputs = {"environment": inputs}
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(self, seed: int | None = None, **generation: Any) -> tuple[dict, dict, dict]:
        return {} if seed is None else {"seed": seed}, generation, {}

    def preprocess(self, inputs: Any, seed: int | None = None) -> dict[str, Any]:
        flight = {}
        if isinstance(inputs, dict) and "environment" in inputs:
            inputs = flight = self._explore(inputs["environment"], seed)
        views = inputs["images"] if isinstance(inputs, dict) else inputs
        pictures = [view if is_picture(view) else load_image(fspath(view)) for view in views]
        return {**self.processor(images=pictures), "flight": flight}

    def _forward(self, inputs: dict[str, Any], **generation: Any) -> dict[str, Any]:
        token_ids = self.model.generate(inputs["pixel_values"], inputs["view_mask"], **generation)
        return {"token_ids": token_ids, "flight": inputs["flight"]}

    def postprocess(self, outputs: dict[str, Any]) -> dict[str, Any]:
        return {"generated_text": self.processor.decode(outputs["token_ids"][0]), **outputs["flight"]}

    def _explore(self, environment: Any, seed: int | None) -> dict[str, list]:
        navigator = self.model.navigator
        pictures, actions, state = [environment.reset(seed=seed)[0]], [], None
        while len(pictures) < navigator.config.max_views:
            pixel_values = self.processor(images=pictures[-1])["pixel_values"][:, 0]
            action, state = navigator.step(pixel_values.to(self.device), state)
            actions.append(action[0].tolist())
            if not action.any():
                break
            picture, _, terminated, truncated, _ = environment.step(action[0].cpu().numpy())
            pictures.append(picture)
            if terminated or truncated:
                break
        return {"images": pictures, "actions": actions}
