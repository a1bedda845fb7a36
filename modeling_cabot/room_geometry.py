"""The camera's rays in its level frame: x ahead along the heading, y to the left, z up. Metres and degrees."""

import math

import torch
from torch import Tensor

_NEAREST_FLOOR = 0.3
_FARTHEST_FLOOR = 15.0


def level_rays(points: Tensor, elevations: Tensor, field_of_view: float) -> Tensor:
    """(..., 3), one metre deep, through `points` (..., 2) of the picture, which are fractions from its top left."""
    right, down = ((2 * points - 1) * math.tan(math.radians(field_of_view / 2))).unbind(-1)
    cos, sin = elevations.deg2rad().cos(), elevations.deg2rad().sin()
    return torch.stack(torch.broadcast_tensors(cos + sin * down, -right, sin - cos * down), -1)


def grid_rays(side: int, elevations: Tensor, field_of_view: float) -> Tensor:
    """(N, side, side, 3): through the middle of each cell of a coarse picture."""
    ticks = (torch.arange(side, device=elevations.device) + 0.5) / side
    points = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1)
    return level_rays(points, elevations[:, None, None], field_of_view)


def floor_depth(rays: Tensor, heights: Tensor) -> Tensor:
    """How deep each ray would meet a bare floor, within limits."""
    return (heights / (-rays[..., 2]).clamp(min=1e-3)).clamp(_NEAREST_FLOOR, _FARTHEST_FLOOR)


def ray_frames(rays: Tensor) -> Tensor:
    """(..., 3, 3): as rows, the unit vectors along each ray, to its left, and above it."""
    along = torch.nn.functional.normalize(rays, dim=-1)
    bearing = torch.atan2(along[..., 1], along[..., 0])
    left = torch.stack([-bearing.sin(), bearing.cos(), torch.zeros_like(bearing)], -1)
    return torch.stack([along, left, torch.linalg.cross(along, left)], -2)
