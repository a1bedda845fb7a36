"""The history-aware navigator: equations 1 to 4 of the paper."""

from dataclasses import dataclass, field
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import DynamicCache, PreTrainedModel
from transformers.utils import ModelOutput

from .actions import ACTION_COUNT, DIRECTION_COUNT, join_actions, split_actions
from .backbone import GridEncoder, full_view_mask, map_real_views, region_transformer
from .configuration_cabot import CabotNavigatorConfig
from .layers import causal_mask, mlp


@dataclass
class NavigatorOutput(ModelOutput):
    loss: Tensor | None = None
    actions: Tensor | None = None  # (B, T, 5): what it would do after each view, in metres and degrees
    direction_logits: Tensor | None = None  # (B, T, 5, 3)
    magnitudes: Tensor | None = None  # (B, T, 5), in [0, 1]
    attentions: tuple[Tensor, ...] | None = None  # for each decoder layer, (B, heads, T, T)


@dataclass
class NavigatorState:
    """What a batch of flights remembers between steps, so that each view is encoded once."""

    previous_actions: Tensor  # (B, 5)
    views: int = 0
    region_cache: DynamicCache = field(default_factory=DynamicCache)  # B * regions rows
    decoder_cache: DynamicCache = field(default_factory=DynamicCache)
    regions: int = 0

    def select(self, rows: Tensor | list[int]) -> Self:
        """Keep only these flights, in place."""
        device = self.previous_actions.device
        rows = torch.as_tensor(rows, dtype=torch.long, device=device)
        self.previous_actions = self.previous_actions[rows]
        self.decoder_cache.batch_select_indices(rows)
        region_rows = rows[:, None] * self.regions + torch.arange(self.regions, device=device)
        self.region_cache.batch_select_indices(region_rows.flatten())
        return self


class CabotNavigator(PreTrainedModel):
    """Chooses each action from the pictures so far and its own past actions."""

    config: CabotNavigatorConfig
    config_class = CabotNavigatorConfig
    base_model_prefix = "navigator"
    _keys_to_ignore_on_load_unexpected = (r"^captioner\.",)  # so that it loads quietly from the cascade
    main_input_name = "pixel_values"

    def __init__(self, config: CabotNavigatorConfig) -> None:
        super().__init__(config)
        size = config.region_size
        self.grid_encoder = GridEncoder(config)
        if config.history_encoder:
            self.history_positions = nn.Embedding(config.max_views, size)
            self.history_encoder = region_transformer(config, config.history_layers)
        if config.action_history:
            self.action_projection = nn.Linear(2 * ACTION_COUNT, config.action_size)
            self.fusion = nn.Linear(size + config.action_size, size)
        self.decoder_positions = nn.Embedding(config.max_views, size)
        self.decoder = region_transformer(config, config.decoder_layers)
        self.direction_head = nn.Linear(size, ACTION_COUNT * DIRECTION_COUNT)
        self.magnitude_head = mlp(size, size, ACTION_COUNT)
        self.post_init()

    def forward(
        self,
        pixel_values: Tensor,
        view_mask: Tensor | None = None,
        actions: Tensor | None = None,
        labels: Tensor | None = None,
        output_attentions: bool = False,
    ) -> NavigatorOutput:
        """Run over whole trajectories: `pixel_values` is (B, T, 3, H, W), padded at the end.

        `actions` (B, T, 5) are those taken after each view, and `labels` those that should have been.
        In imitation they are the same, so `labels` alone will do.
        """
        view_mask = full_view_mask(pixel_values, view_mask)
        taken = labels if actions is None else actions
        if taken is None:
            if self.config.action_history and view_mask.shape[1] > 1:
                raise ValueError("the navigator needs the `actions` taken between the views, or `labels`")
            taken = pixel_values.new_zeros(*view_mask.shape, ACTION_COUNT)
        previous_actions = functional.pad(taken, (0, 0, 1, 0))[:, : view_mask.shape[1]]
        regions = map_real_views(self.grid_encoder, pixel_values, view_mask)
        logits, magnitudes, attentions = self._decide(regions, previous_actions, None, output_attentions)
        return NavigatorOutput(
            loss=None if labels is None else self._loss(logits, magnitudes, labels, view_mask),
            actions=join_actions(logits[-1].argmax(-1), magnitudes[-1], self.config.action_scales),
            direction_logits=logits[-1],
            magnitudes=magnitudes[-1],
            attentions=attentions,
        )

    @torch.no_grad()
    def step(
        self,
        pixel_values: Tensor,
        state: NavigatorState | None = None,
        previous_actions: Tensor | None = None,
    ) -> tuple[Tensor, NavigatorState]:
        """The next actions (B, 5) after one new picture of each flight, (B, 3, H, W).

        It assumes that its last actions were taken, unless `previous_actions` says otherwise.
        """
        if state is None:
            state = NavigatorState(torch.zeros(len(pixel_values), ACTION_COUNT, device=pixel_values.device))
        if previous_actions is None:
            previous_actions = state.previous_actions
        regions = self.grid_encoder(pixel_values.contiguous(memory_format=torch.channels_last))
        logits, magnitudes, _ = self._decide(regions[:, None], previous_actions[:, None], state)
        actions = join_actions(logits[-1, :, 0].argmax(-1), magnitudes[-1, :, 0], self.config.action_scales)
        state.previous_actions, state.views, state.regions = actions, state.views + 1, regions.shape[1]
        return actions, state

    def _decide(
        self,
        regions: Tensor,
        previous_actions: Tensor,
        state: NavigatorState | None,
        output_attentions: bool = False,
    ) -> tuple[Tensor, Tensor, tuple[Tensor, ...] | None]:
        """Every decoder layer's direction logits and magnitudes for the new views in `regions` (B, T, R, D)."""
        batch, views = regions.shape[:2]
        past = state.views if state else 0
        if past + views > self.config.max_views:
            raise ValueError(f"the navigator reads at most {self.config.max_views} views, not {past + views}")
        steps = torch.arange(past, past + views, device=regions.device)
        mask = causal_mask(views, past, regions.device)
        if self.config.history_encoder:
            histories = regions.transpose(1, 2).flatten(0, 1) + self.history_positions(steps)  # (B * R, T, D)
            layer_states, _ = self.history_encoder(histories, mask, state and state.region_cache)
            regions = layer_states[-1].unflatten(0, (batch, -1)).transpose(1, 2)
        observations = regions.mean(2)  # (B, T, D)
        if self.config.action_history:
            pairs = torch.stack(split_actions(previous_actions, self.config.action_scales), -1).flatten(-2)
            context = self.action_projection(pairs.to(observations))
            observations = self.fusion(torch.cat([observations, context], -1))
        layer_states, attentions = self.decoder(
            observations + self.decoder_positions(steps),
            mask,
            state and state.decoder_cache,
            output_attentions,
        )
        states = torch.stack(layer_states)  # (layers, B, T, D)
        logits = self.direction_head(states).unflatten(-1, (ACTION_COUNT, DIRECTION_COUNT))
        return logits.float(), self.magnitude_head(states).float().sigmoid(), attentions

    def _loss(self, logits: Tensor, magnitudes: Tensor, labels: Tensor, view_mask: Tensor) -> Tensor:
        """Summed over the five actions and the decoder's layers, averaged over real steps."""
        true_directions, true_magnitudes = split_actions(labels[view_mask], self.config.action_scales)
        chosen = functional.one_hot(true_directions, DIRECTION_COUNT)
        cross_entropy = -(logits[:, view_mask].log_softmax(-1) * chosen).sum()
        distance = (magnitudes[:, view_mask] - true_magnitudes).abs().sum()
        return (cross_entropy + self.config.magnitude_loss_weight * distance) / view_mask.sum()
