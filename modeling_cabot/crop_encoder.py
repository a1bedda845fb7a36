"""Names what is in a box. Every box is resized to one size, so a small object gets as much care as a sofa."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from .boxes import box_centres, box_features, box_sizes
from .configuration_cabot import CabotPerceptionConfig
from .layers import ResidualConvolutions, convolution

# A crop shows a little of the surroundings, which tell what an object rests on.
_CONTEXT_SCALE = 1.15
_CONTEXT_MARGIN = 0.02


def cut_crops(pictures: Tensor, boxes: Tensor, chosen: Tensor, size: int) -> Tensor:
    """Square crops (M, 4, size, size) around the `chosen` (N, K) of `boxes` (N, K, 4).

    The fourth channel marks the box itself, since a neighbour may share the square.
    """
    centres, sizes = box_centres(boxes), box_sizes(boxes)
    sides = sizes.amax(-1, keepdim=True) * _CONTEXT_SCALE + _CONTEXT_MARGIN
    ticks = (torch.arange(size, device=boxes.device) + 0.5) / size - 0.5
    offsets = sides[..., None, None] * torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1)
    grid = (2 * (centres[:, :, None, None] + offsets) - 1).flatten(1, 2)  # (N, K * size, size, 2)
    crops = functional.grid_sample(pictures.float(), grid, align_corners=False)
    crops = crops.unflatten(2, (-1, size)).permute(0, 2, 3, 4, 1)[chosen]
    inside = (offsets[chosen].abs() <= sizes[chosen][:, None, None] / 2).all(-1, keepdim=True)
    return torch.cat([crops, inside.to(crops.dtype)], -1).permute(0, 3, 1, 2)


class CropEncoder(nn.Module):
    def __init__(self, config: CabotPerceptionConfig) -> None:
        super().__init__()
        widths = config.crop_widths
        layers: list[nn.Module] = [convolution(4, widths[0], 2, 4), convolution(widths[0], widths[0])]
        for narrow, wide in itertools.pairwise(widths):
            layers += [convolution(narrow, wide, 2), ResidualConvolutions(wide)]
        self.convolutions = nn.Sequential(*layers)
        size = 2 * widths[-1]
        self.summary = nn.Sequential(nn.Linear(widths[-1] + 4, size), nn.LayerNorm(size), nn.GELU())
        # One more category than there are names: "no object".
        self.label_head = nn.Linear(
            size, len(config.categories) + 1 + len(config.colours) + len(config.attributes)
        )
        self.identity_head = nn.Linear(size, config.identity_size)

    def forward(self, crops: Tensor, boxes: Tensor) -> Tensor:
        """(M, labels + identity_size): the logits, then a unit vector that is alike for views of one object."""
        return self.read(self.summarise(crops, boxes))

    def summarise(self, crops: Tensor, boxes: Tensor) -> Tensor:
        dtype = self.label_head.weight.dtype
        pooled = self.convolutions(crops.to(dtype)).mean((2, 3))
        return self.summary(torch.cat([pooled, box_features(boxes).to(pooled.dtype)], -1))

    def read(self, summary: Tensor) -> Tensor:
        identities = functional.normalize(self.identity_head(summary).float(), dim=-1)
        return torch.cat([self.label_head(summary).float(), identities], -1)
