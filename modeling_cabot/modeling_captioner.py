"""The trajectory-aware captioner."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from transformers import Cache, GenerationMixin, PreTrainedModel
from transformers.utils import ModelOutput

from .backbone import full_view_mask
from .configuration_cabot import CabotCaptionerConfig
from .decoder import ParagraphDecoder
from .modeling_perception import IGNORED
from .scene_encoders import GridSceneEncoder, ObjectSceneEncoder, SceneTokens


@dataclass
class CaptionerOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # (B, L, vocabulary)
    cache: Cache | None = None
    attentions: tuple[Tensor, ...] | None = None  # for each layer, (B, heads, L, L)
    region_attentions: tuple[Tensor, ...] | None = None  # (B, heads, L, regions)
    trajectory_attentions: tuple[Tensor, ...] | None = None  # (B, heads, L, views)


class DetectedObject(NamedTuple):
    category: str
    colour: str
    confidence: float
    attributes: tuple[str, ...]
    view: int  # where it was seen best
    box: tuple[float, ...]  # in that view: x0, y0, x1, y1, in fractions of the picture
    region: int  # its column in `region_attentions`


class CabotCaptioner(PreTrainedModel, GenerationMixin):
    """Writes a paragraph from the views of a flight.

    Its methods take `pixel_values` (B, T, 3, H, W), or instead the `view_features` that `perceive` made of
    them, with a `view_mask` (B, T) where flights differ in length.
    """

    config: CabotCaptionerConfig
    config_class = CabotCaptionerConfig
    base_model_prefix = "captioner"
    _keys_to_ignore_on_load_unexpected = (r"^navigator\.",)  # so that it loads quietly from the cascade

    def __init__(self, config: CabotCaptionerConfig) -> None:
        super().__init__(config)
        self.scene_encoder = (
            GridSceneEncoder(config) if config.regions == "grid" else ObjectSceneEncoder(config)
        )
        self.decoder = ParagraphDecoder(config)
        self.post_init()

    def get_input_embeddings(self) -> torch.nn.Embedding:
        return self.decoder.words

    def perceive(self, pixel_values: Tensor, view_mask: Tensor | None = None) -> Tensor:
        """`view_features` (B, T, ...). Each view's are its own, so they can be kept and joined along T."""
        return self.scene_encoder.perceive(pixel_values, full_view_mask(pixel_values, view_mask))

    def forward(
        self,
        pixel_values: Tensor | None = None,
        view_mask: Tensor | None = None,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        view_features: Tensor | None = None,
        category_counts: Tensor | None = None,
        region_memory: Tensor | None = None,
        region_mask: Tensor | None = None,
        trajectory_memory: Tensor | None = None,
        cache: Cache | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
    ) -> CaptionerOutput:
        """Predict each next token. Text is padded at the end, where the causal mask already hides it.

        `labels` are `input_ids` with -100 for padding; either gives the other. `category_counts`
        (B, categories) adds the loss that trains `detect`. The memories are for `generate` to pass.
        """
        if input_ids is None:
            if labels is None:
                raise ValueError(
                    "the captioner needs `input_ids` or `labels`; to write a paragraph, call `generate`"
                )
            input_ids = labels.masked_fill(labels == IGNORED, self.config.pad_token_id)
        tokens = None
        if region_memory is None and trajectory_memory is None:
            tokens, view_mask = self._encode(pixel_values, view_mask, view_features)
            region_memory, region_mask, trajectory_memory = self._remember(tokens)
        memories = {"region": (region_memory, region_mask), "trajectory": (trajectory_memory, view_mask)}
        logits, attentions = self.decoder(input_ids, memories, cache, bool(output_attentions))

        loss = None
        if labels is not None:
            if attention_mask is not None:
                labels = labels.masked_fill(attention_mask == 0, IGNORED)
            targets = labels[:, 1:].flatten()
            loss = functional.cross_entropy(
                logits[:, :-1].flatten(0, 1).float(),
                targets,
                label_smoothing=self.config.label_smoothing,
                reduction="sum",
            )
            if category_counts is not None and tokens and isinstance(self.scene_encoder, ObjectSceneEncoder):
                loss = loss + self.scene_encoder.presence_loss(tokens, category_counts)
            loss = loss / (targets != IGNORED).sum()
        return CaptionerOutput(
            loss=loss,
            logits=logits,
            cache=cache,
            attentions=attentions.get("words"),
            region_attentions=attentions.get("region"),
            trajectory_attentions=attentions.get("trajectory"),
        )

    @torch.no_grad()
    def generate(
        self,
        pixel_values: Tensor | None = None,
        view_mask: Tensor | None = None,
        view_features: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Token ids of a paragraph for each flight. It takes the options of transformers' `generate`."""
        tokens, view_mask = self._encode(pixel_values, view_mask, view_features)
        region_memory, region_mask, trajectory_memory = self._remember(tokens)
        if "generation_config" not in kwargs:
            kwargs = self._generation_defaults(kwargs) | kwargs
        kwargs.setdefault(
            "input_ids", view_mask.new_full((len(view_mask), 1), self.config.bos_token_id, dtype=torch.long)
        )
        return super().generate(
            view_mask=view_mask,
            region_memory=region_memory,
            region_mask=region_mask,
            trajectory_memory=trajectory_memory,
            **kwargs,
        )

    @torch.no_grad()
    def detect(
        self,
        pixel_values: Tensor | None = None,
        view_mask: Tensor | None = None,
        view_features: Tensor | None = None,
        threshold: float = 0.45,
    ) -> list[list[DetectedObject]]:
        """The objects that it believes each scene to hold, the best supported first."""
        encoder = self.scene_encoder
        tokens, _ = self._encode(pixel_values, view_mask, view_features)
        objects, logits = tokens.objects, tokens.presence_logits
        if not isinstance(encoder, ObjectSceneEncoder) or objects is None or logits is None:
            raise ValueError("only a captioner with regions='objects' and region attention can list objects")
        names = encoder.perception.config
        categories, _, colours, attributes = objects.labels.split(
            [len(names.categories), 1, len(names.colours), len(names.attributes)], -1
        )
        confidences = logits.sigmoid() * objects.mask
        detected: list[list[DetectedObject]] = [[] for _ in confidences]
        for row, slot in (confidences > threshold).nonzero().tolist():
            held = (attributes[row, slot] > 0.5).nonzero()[:, 0].tolist()
            detected[row].append(
                DetectedObject(
                    category=names.categories[int(categories[row, slot].argmax())],
                    colour=names.colours[int(colours[row, slot].argmax())],
                    confidence=float(confidences[row, slot]),
                    attributes=tuple(names.attributes[index] for index in held),
                    view=int(objects.views[row, slot]),
                    box=tuple(objects.boxes[row, slot].tolist()),
                    region=slot + 1,
                )
            )
        return detected

    def _generation_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        # They live in the config because a sub-model's generation config is not saved.
        config = self.config
        defaults: dict[str, Any] = {"num_beams": config.beam_size}
        if "max_new_tokens" not in options:
            defaults["max_length"] = config.max_tokens
        if "min_new_tokens" not in options:
            defaults["min_length"] = config.min_tokens
        if options.get("num_beams", config.beam_size) > 1:
            defaults["length_penalty"] = config.beam_length_penalty
        return defaults

    def _encode(
        self, pixel_values: Tensor | None, view_mask: Tensor | None, view_features: Tensor | None
    ) -> tuple[SceneTokens, Tensor]:
        if view_features is None:
            if pixel_values is None:
                raise ValueError("the captioner needs `pixel_values` or `view_features`")
            view_features = self.perceive(pixel_values, view_mask)
        view_mask = full_view_mask(view_features, view_mask)
        return self.scene_encoder(view_features, view_mask), view_mask

    def _remember(self, tokens: SceneTokens) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        return (
            None if tokens.regions is None else self.decoder.remember("region", tokens.regions),
            tokens.region_mask,
            None if tokens.views is None else self.decoder.remember("trajectory", tokens.views),
        )
