"""How close each view comes to the best of the good viewpoints: in place, in content and in appearance."""

import hashlib
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from PIL import Image

from etcap_metrics.navigation.encoders import ImageEncoder, load_encoder
from etcap_metrics.scores import ScoreUnavailableError

# The cosine that two views reach through their shared background alone: the paper's gamma.
BACKGROUND_COSINE = 0.7
_BATCH = 16


def navigation_error(position: Sequence[float], good_positions: Sequence[Sequence[float]]) -> float:
    """The Manhattan distance to the nearest good viewpoint."""
    return min(sum(abs(a - b) for a, b in zip(position, good, strict=True)) for good in good_positions)


def segmentation_similarity(areas: Mapping[str, float], good_areas: Sequence[Mapping[str, float]]) -> float:
    """The mean share of each category's area in a good view that this view shows, for the best good view."""
    shares = (
        fmean(min(areas.get(category, 0) / area, 1) for category, area in good.items())
        for good in good_areas
        if good
    )
    return max(shares, default=0.0)


class ImageSimilarity:
    """IS under one encoder, loaded on first use. A picture that recurs is embedded once."""

    def __init__(self, encoder: str | ImageEncoder) -> None:
        self.encoder = encoder
        self.name = (
            encoder if isinstance(encoder, str) else getattr(encoder, "__name__", type(encoder).__name__)
        )
        self._embeddings: dict[bytes, np.ndarray] = {}

    def __call__(self, pictures: list[Image.Image], good_pictures: list[Image.Image]) -> list[float]:
        cosines = self._embed(pictures) @ self._embed(good_pictures).T
        return ((cosines.max(axis=1) - BACKGROUND_COSINE) / (1 - BACKGROUND_COSINE)).tolist()

    def _embed(self, pictures: list[Image.Image]) -> np.ndarray:
        if isinstance(self.encoder, str):
            self.encoder = load_encoder(self.encoder)
        keys = [
            hashlib.sha256(b"%d:%b" % (picture.width, picture.tobytes())).digest() for picture in pictures
        ]
        unseen = {
            key: picture for key, picture in zip(keys, pictures, strict=True) if key not in self._embeddings
        }
        waiting = list(unseen)
        for start in range(0, len(waiting), _BATCH):
            batch = waiting[start : start + _BATCH]
            embeddings = np.asarray(self.encoder([unseen[key] for key in batch]), dtype=np.float32)
            if embeddings.ndim != 2 or len(embeddings) != len(batch) or not np.isfinite(embeddings).all():
                raise ScoreUnavailableError(
                    f"the image encoder {self.name} gave no finite vector per picture"
                )
            self._embeddings.update(zip(batch, embeddings, strict=True))
        vectors = np.array([self._embeddings[key] for key in keys], dtype=np.float64)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
