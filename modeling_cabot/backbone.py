"""From pictures to a grid of regions: a ResNet or any other backbone, then self-attention within each picture."""

from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoBackbone, AutoConfig, ResNetModel

from .configuration_cabot import CabotCaptionerConfig, CabotNavigatorConfig
from .layers import Transformer


def full_view_mask(views: Tensor, view_mask: Tensor | None) -> Tensor:
    """`view_mask` as booleans; without one, every view of `views` (B, T, ...) is real."""
    if view_mask is None:
        return torch.ones(views.shape[:2], dtype=torch.bool, device=views.device)
    return view_mask.bool()


def map_real_views(encode: Callable[[Tensor], Tensor], pixel_values: Tensor, view_mask: Tensor) -> Tensor:
    """Encode the real views of (B, T, 3, H, W) only, so padding costs nothing and reaches no batch norm."""
    if pixel_values.ndim != 5:
        raise ValueError(
            f"pixel_values must be (batch, views, 3, height, width), not {tuple(pixel_values.shape)}"
        )
    encoded = encode(pixel_values[view_mask].contiguous(memory_format=torch.channels_last))
    padded = encoded.new_zeros(*view_mask.shape, *encoded.shape[1:])
    padded[view_mask] = encoded
    return padded


def sine_positions(rows: int, columns: int, size: int, device: torch.device) -> Tensor:
    """(rows * columns, size): DETR's positions, with each axis running over one turn."""
    frequencies = 10_000 ** -(torch.arange(size // 4, device=device) / (size // 4))
    axes = [(torch.arange(count, device=device) + 1) * (2 * torch.pi / count) for count in (rows, columns)]
    angles = torch.cartesian_prod(*axes)[..., None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], -1).flatten(1)


def region_transformer(config: CabotNavigatorConfig | CabotCaptionerConfig, layers: int) -> Transformer:
    return Transformer(
        layers,
        config.region_size,
        config.region_heads,
        config.region_intermediate_size,
        config.dropout,
        config.pre_norm,
    )


class GridEncoder(nn.Module):
    def __init__(self, config: CabotNavigatorConfig | CabotCaptionerConfig) -> None:
        super().__init__()
        self.image_size = config.image_size
        self.pretrained = config.pretrained_backbone
        if config.backbone_config is None:
            self.backbone = ResNetModel(config.resnet_config)
            channels = self.backbone.config.hidden_sizes[-1]
        else:
            self.backbone = AutoBackbone.from_config(AutoConfig.for_model(**config.backbone_config))
            channels = self.backbone.channels[-1]
        self.projection = nn.Linear(channels, config.region_size)
        self.region_encoder = region_transformer(config, config.region_layers)
        self.train()

    def train(self, mode: bool = True) -> Self:
        # Loading a checkpoint makes new parameters, so the freezing is done here rather than once.
        super().train(mode)
        if self.pretrained:
            frozen = [module for module in self.backbone.modules() if isinstance(module, nn.BatchNorm2d)]
            if isinstance(self.backbone, ResNetModel):
                frozen += [self.backbone.embedder, self.backbone.encoder.stages[0]]
            for module in frozen:
                module.eval().requires_grad_(False)
        return self

    def forward(self, pictures: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, regions, region_size)."""
        if pictures.shape[-2:] != (self.image_size, self.image_size):
            pictures = functional.adaptive_avg_pool2d(pictures, self.image_size)
        output = self.backbone(pictures.to(self.projection.weight.dtype))
        features = (
            output.last_hidden_state if isinstance(self.backbone, ResNetModel) else output.feature_maps[-1]
        )
        regions = self.projection(features.flatten(2).transpose(1, 2))
        rows, columns = features.shape[-2:]
        positions = sine_positions(rows, columns, regions.shape[-1], regions.device)
        layer_states, _ = self.region_encoder(regions + positions.to(regions.dtype))
        return layer_states[-1]
