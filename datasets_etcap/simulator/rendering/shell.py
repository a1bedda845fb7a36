"""An interior's panels as triangles, which either renderer can draw."""

import numpy as np

from datasets_etcap.assets.asset import Geometry, Surface
from datasets_etcap.simulator.finishes import REPEAT, finish_texture
from datasets_etcap.simulator.interior import Interior

_OVERLAP = 0.0002  # metres; panels that only met would leave cracks a sample wide


def shell_geometry(interior: Interior) -> Geometry:
    """Panel p has surface p, and faces 2p and 2p + 1. From behind it is unseen, so one can look in from above."""
    panels = interior.panels
    corners = np.array([panel.corners for panel in panels])
    corners += _OVERLAP * np.sign((corners - corners.mean(axis=1, keepdims=True)).round(6))
    axes = np.sign([(panel.across, panel.up) for panel in panels])
    return Geometry(
        vertices=corners.reshape(-1, 3).astype(np.float32),
        normals=np.cross(axes[:, 0], axes[:, 1]).repeat(4, axis=0).astype(np.float32),
        uv=(corners @ axes.transpose(0, 2, 1) / REPEAT).reshape(-1, 2).astype(np.float32),
        faces=(4 * np.arange(len(panels))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3).astype(np.int32),
        face_surfaces=np.arange(len(panels), dtype=np.int32).repeat(2),
        surfaces=tuple(
            Surface((1.0, 1.0, 1.0), 1.0, texture=finish_texture(panel.finish)) for panel in panels
        ),
        closed=True,
    )
