"""The `embodied-captioning` pipeline."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike, fspath
from typing import Any

from transformers import Pipeline
from transformers.image_utils import load_image

from .describing import UNLIKE_ITS_WORLD, describe_pictures
from .likeness import look_rendered
from .processing_cabot import as_image, is_picture


def _is_view(value: Any) -> bool:
    return is_picture(value) or isinstance(value, str | PathLike)


def _is_foreign(flight: dict[str, list]) -> bool:
    return "actions" not in flight and not look_rendered([as_image(view) for view in flight["images"]])


class EmbodiedCaptioningPipeline(Pipeline):
    """Describes a scene, given views of it or a Gymnasium environment to explore.

    Views are pictures or paths: a list of them is one flight, and a list of lists is several. An
    environment is reset (with `seed`, if given) and flown until the navigator stops. Each result has
    `generated_text`, and after exploring also `images` and `actions`. Other options, such as an open
    model's `names`, go to `generate`. An open model describes photographs as `describe_pictures` does.
    """

    _load_processor = True
    _load_image_processor = False
    _load_feature_extractor = False
    _load_tokenizer = False

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, list | tuple) and (not inputs or _is_view(inputs[0])):
            inputs = {"images": inputs}  # or the base class would take each view for a flight
        return super().__call__(inputs, **kwargs)

    def save_pretrained(self, save_directory: str | PathLike, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory, **kwargs)  # which the base class leaves out

    def get_iterator(
        self,
        inputs: Iterable[Any],
        num_workers: int,
        batch_size: int,
        preprocess_params: dict[str, Any],
        forward_params: dict[str, Any],
        postprocess_params: dict[str, Any],
    ) -> Iterator[dict[str, Any]]:
        """The base class batches only with a tokenizer or an image processor, and cannot pad flights."""
        remaining = iter(inputs)
        while flights := [self._flight(item, **preprocess_params) for item in islice(remaining, batch_size)]:
            yield from self._results(self.forward(self._batch(flights), **forward_params))

    def _sanitize_parameters(self, seed: int | None = None, **generation: Any) -> tuple[dict, dict, dict]:
        return {} if seed is None else {"seed": seed}, generation, {}

    def preprocess(self, inputs: Any, seed: int | None = None) -> dict[str, Any]:
        return self._batch([self._flight(inputs, seed)])

    def _forward(self, inputs: dict[str, Any], **generation: Any) -> dict[str, Any]:
        model: Any = self.model
        flights, is_open = inputs["flights"], getattr(model, "captioner", model).config.namer_config
        foreign = [row for row, flight in enumerate(flights) if _is_foreign(flight)]
        if foreign and not is_open:
            warnings.warn(UNLIKE_ITS_WORLD, stacklevel=2)
        texts = {row: self._of_photographs(flights[row], **generation) for row in foreign if is_open}
        if own := [row for row in range(len(flights)) if row not in texts]:
            token_ids = self.model.generate(
                inputs["pixel_values"][own], inputs["view_mask"][own], **generation
            )
            if len(token_ids) != len(own):
                raise ValueError(
                    "the pipeline writes one paragraph for each flight; for more, call `generate`"
                )
            texts |= zip(own, self.processor.batch_decode(token_ids), strict=True)
        return {"paragraphs": [texts[row] for row in range(len(flights))], "flights": flights}

    def _of_photographs(self, flight: dict[str, list], names: Any = None, **generation: Any) -> str:
        if generation:
            warnings.warn(
                f"{min(generation)} has no effect on photographs, whose paragraph is not decoded",
                stacklevel=2,
            )
        return describe_pictures(self.model, self.processor, flight["images"], names, "photographs").paragraph

    def postprocess(self, outputs: dict[str, Any]) -> dict[str, Any]:
        return self._results(outputs)[0]

    def _flight(self, inputs: Any, seed: int | None = None) -> dict[str, list]:
        if isinstance(inputs, dict):
            inputs = inputs["images"]
        if hasattr(inputs, "step"):
            return self._explore(inputs, seed)
        views = [inputs] if _is_view(inputs) else inputs
        return {"images": [view if is_picture(view) else load_image(fspath(view)) for view in views]}

    def _batch(self, flights: list[dict[str, list]]) -> dict[str, Any]:
        return {**self.processor(images=[flight["images"] for flight in flights]), "flights": flights}

    def _results(self, outputs: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            {"generated_text": text, **(flight if "actions" in flight else {})}
            for text, flight in zip(outputs["paragraphs"], outputs["flights"], strict=True)
        ]

    def _explore(self, environment: Any, seed: int | None) -> dict[str, list]:
        if not hasattr(self.model, "navigator"):
            raise ValueError("exploring needs a whole CaBOT, and this model has no navigator")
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
