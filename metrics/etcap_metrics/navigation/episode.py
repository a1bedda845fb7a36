"""One episode's row, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from etcap_metrics.checks import RowError, check_view_count, is_list, is_number

_MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class ScoredFlight:
    """Every view of a trajectory, the start included, and the scene's good viewpoints."""

    positions: list[list[float]]
    good_positions: list[list[float]]
    oracle_views: int
    areas: list[dict[str, float]] | None
    good_areas: list[dict[str, float]] | None
    images: list[Any] | None
    good_images: list[Any] | None

    @classmethod
    def from_row(cls, index: int, row: Any) -> "ScoredFlight":
        if not isinstance(row, Mapping):
            raise RowError(index, f"must map field names to values, not be {row!r:.40}")
        fields: dict[str, Any] = {}
        for prefix in ("", "good_"):
            positions = fields[f"{prefix}positions"] = _positions(index, f"{prefix}positions", row)
            areas = _per_view(index, f"{prefix}areas", row, len(positions))
            fields[f"{prefix}areas"] = areas and [_areas(index, f"{prefix}areas", view) for view in areas]
            fields[f"{prefix}images"] = _per_view(index, f"{prefix}images", row, len(positions))
        for name in ("areas", "images"):
            if (fields[name] is None) != (fields[f"good_{name}"] is None):
                raise RowError(index, f"needs both {name} and good_{name}, or neither")
        return cls(oracle_views=check_view_count(index, "oracle_views", row.get("oracle_views")), **fields)

    @property
    def scored_views(self) -> slice:
        """The views after the start; or the start, if the agent never moved."""
        return slice(1 if len(self.positions) > 1 else 0, None)

    @property
    def length_ratio(self) -> float:
        # An oracle that never moves counts as one move: a ratio of 0 would make the penalised NE infinite.
        oracle_moves = max(self.oracle_views - 1, 1)
        return oracle_moves / max(oracle_moves, len(self.positions) - 1)


def as_picture(index: int, image: Any) -> Image.Image:
    """An RGB picture from a PIL image, a uint8 array or a path."""
    try:
        if isinstance(image, str | Path):
            with Image.open(image) as opened:
                return opened.convert("RGB")
        if isinstance(image, Image.Image):
            return image.convert("RGB")
        pixels = np.asarray(image)
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
            raise ValueError(f"expected uint8 (height, width, 3), not {pixels.dtype} {pixels.shape}")
        return Image.fromarray(pixels).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise RowError(index, f"has an image that cannot be read: {error}") from error


def _positions(index: int, name: str, row: Mapping[str, Any]) -> list[list[float]]:
    given = row.get(name)
    if given is None or not is_list(given) or not len(given):
        raise RowError(index, f"{name} must list at least one [x, y, z], not be {given!r:.40}")
    positions = []
    for point in given.tolist() if hasattr(given, "tolist") else given:
        is_point = is_list(point) and len(point) in (3, 5)  # a pose begins with its position
        if not is_point or not all(is_number(value) and abs(value) < _MAX_COORDINATE for value in point):
            raise RowError(index, f"{name} holds {point!r:.60}, which is not a finite [x, y, z] in metres")
        positions.append([float(value) for value in point[:3]])
    return positions


def _per_view(index: int, name: str, row: Mapping[str, Any], views: int) -> list[Any] | None:
    given = row.get(name)
    if given is None:
        return None
    if not is_list(given) or len(given) != views:
        found = f"has {len(given)}" if is_list(given) else "is not a list"
        raise RowError(index, f"{name} needs one entry for each of the {views} positions, but {found}")
    return list(given)


def _areas(index: int, name: str, view: Any) -> dict[str, float]:
    """The categories that a view shows. Arrow and pandas fill in absent ones with None."""
    if not isinstance(view, Mapping):
        raise RowError(index, f"{name} must map categories to pixel counts, not hold {view!r:.40}")
    for category, area in view.items():
        if area is not None and not (is_number(area) and area >= 0):
            raise RowError(index, f"{name} gives {category!r:.40} the impossible area {area!r:.20}")
    return {str(category): float(area) for category, area in view.items() if area and category != "floor"}


Episode = ScoredFlight  # `evaluate` modules that were exported earlier import this name
