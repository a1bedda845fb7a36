"""A light detector that proposes boxes without naming them.

It marks object centres on a heat map, as CenterNet does. Furniture has a map of its own, since its
centre is often just where a small object lies.
"""

import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional

from .boxes import box_centres, box_overlap, box_sizes
from .configuration_cabot import CabotPerceptionConfig
from .layers import ResidualConvolutions, convolution

_MAPS = 2  # furniture, then the rest
_PRIOR_LOGIT = -5.0  # nearly every cell is empty
_PRIOR_REACH = (0.2, 0.05)  # a typical distance from a centre to its box's side, on each map
_BOX_LOSS_WEIGHT = 3.0
_SURE = 0.5  # a peak as high as this is an object more often than not


class Finder(nn.Module):
    def __init__(self, config: CabotPerceptionConfig) -> None:
        super().__init__()
        stem, fine, middle, coarse = config.finder_widths
        self.count = config.sightings_per_view
        self.fine = nn.Sequential(
            convolution(3, stem, 4, 4), convolution(stem, fine, 2), convolution(fine, fine)
        )
        self.middle = nn.Sequential(convolution(fine, middle, 2), convolution(middle, middle))
        self.coarse = nn.Sequential(
            convolution(middle, coarse, 2),
            ResidualConvolutions(coarse),
            convolution(coarse, middle, kernel=1),
        )
        self.middle_merge = convolution(middle, fine)
        self.fine_merge = convolution(fine, fine)
        # Four cells from each feature give a stride of 4, which keeps close neighbours apart.
        self.head = nn.Sequential(nn.Conv2d(fine, 4 * _MAPS * 5, 1), nn.PixelShuffle(2))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Centre logits (N, 2, H / 4, W / 4), and the raw reach to each side, (N, 2, cells, 4)."""
        return self.maps(self.features(pictures)[0])

    def features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """At strides 8 and 16."""
        fine = self.fine(pictures)
        middle = self.middle(fine)
        middle = self.middle_merge(middle + functional.interpolate(self.coarse(middle), middle.shape[-2:]))
        return self.fine_merge(fine + functional.interpolate(middle, fine.shape[-2:])), middle

    def maps(self, fine: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.head(fine).float().contiguous().unflatten(1, (_MAPS, 5))
        return maps[:, :, 0] + _PRIOR_LOGIT, maps[:, :, 1:].flatten(-2).transpose(-1, -2)

    def propose(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes (N, count, 4) and their scores. The first is the piece of furniture."""
        logits, reaches = self(pictures)
        if ((_peaks(logits)[:, 1] > _SURE).sum(-1) >= self.count).any():
            warnings.warn(
                f"a view shows more objects than the finder's sightings_per_view={self.count}; some are left out",
                stacklevel=2,
            )
        return proposals(logits, reaches, self.count, pieces=1)

    def loss(self, pictures: Tensor, boxes: Tensor) -> Tensor:
        """For boxes (N, objects, 4), the piece of furniture first."""
        logits, reaches = self(pictures)
        return centre_loss(
            logits,
            reaches,
            boxes,
            torch.arange(boxes.shape[1]).sign().to(boxes.device).expand(boxes.shape[:2]),
        )


def proposals(logits: Tensor, reaches: Tensor, count: int, pieces: int) -> tuple[Tensor, Tensor]:
    """Boxes (N, count, 4) and their scores. The first `pieces` are furniture."""
    peaks = _peaks(logits)
    furniture, others = peaks[:, 0].topk(pieces), peaks[:, 1].topk(count - pieces)
    cells = torch.cat([furniture.indices, others.indices], 1)
    maps = (torch.arange(cells.shape[1], device=cells.device) >= pieces).long().expand_as(cells)
    boxes = _boxes_at(reaches, maps, cells, logits.shape[-2:]).clamp(0, 1)
    return boxes, torch.cat([furniture.values, others.values], 1)


def centre_loss(logits: Tensor, reaches: Tensor, boxes: Tensor, kinds: Tensor) -> Tensor:
    """Focal loss on the centres, and overlap loss on the boxes. `kinds` (N, objects) is 0 for furniture, else 1."""
    rows, columns = logits.shape[-2:]
    grid = boxes.new_tensor((columns, rows))
    real = box_sizes(boxes).prod(-1) > 0
    centres = (box_centres(boxes) * grid).floor().minimum(grid - 1)  # (N, objects, 2), in cells
    spreads = (box_sizes(boxes) * grid / 8).clamp(min=0.5)

    across, down = (
        (
            -(
                ((torch.arange(length, device=boxes.device) - centres[..., [axis]]) / spreads[..., [axis]])
                ** 2
            )
            / 2
        ).exp()
        for axis, length in enumerate((columns, rows))
    )
    bumps = (down * real[..., None])[..., :, None] * across[..., None, :]
    target = torch.stack([(bumps * (kinds == kind)[..., None, None]).amax(1) for kind in range(_MAPS)], 1)
    chance = logits.sigmoid()
    focal = torch.where(
        target == 1,
        (1 - chance) ** 2 * functional.softplus(-logits),
        (1 - target).square().square() * chance**2 * functional.softplus(logits),
    )

    # A peak may fall a little off centre, so the cells around it learn the box as well.
    steps = torch.cartesian_prod(*[boxes.new_tensor((-1, 0, 1))] * 2)
    around = (centres[:, :, None] + steps * spreads[:, :, None].clamp(min=1)).round()
    around = around.clamp(min=0).minimum(grid - 1).long()  # (N, objects, 9, 2)
    cells = (around[..., 1] * columns + around[..., 0]).flatten(1)
    maps = kinds.repeat_interleave(len(steps), 1)
    found = _boxes_at(reaches, maps, cells, logits.shape[-2:]).unflatten(1, (-1, len(steps)))
    misfit = 1 - box_overlap(found, boxes[:, :, None])
    weights = (-steps.square().sum(-1)).softmax(0)
    box_loss = ((misfit * weights).sum(-1) * real).sum()
    return (focal.sum() + _BOX_LOSS_WEIGHT * box_loss) / len(logits)


def _peaks(logits: Tensor) -> Tensor:
    return (logits.sigmoid() * (logits == functional.max_pool2d(logits, 3, 1, 1))).flatten(2)


def _boxes_at(reaches: Tensor, maps: Tensor, cells: Tensor, shape: torch.Size) -> Tensor:
    """The boxes (N, K, 4) that the given cells (N, K) of the given maps predict."""
    rows, columns = shape
    pictures = torch.arange(len(cells), device=cells.device)[:, None]
    reach = reaches[pictures, maps, cells].clamp(max=4).exp() * reaches.new_tensor(_PRIOR_REACH)[maps, None]
    centres = torch.stack([(cells % columns + 0.5) / columns, (cells // columns + 0.5) / rows], -1)
    return torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], -1)
