"""Searching an account's objects by any words, with the features that were kept of them."""

import re
from collections.abc import Sequence

import numpy as np
import torch

from .everyday_names import EVERYDAY, IN_ROOMS, family_of, kind_of
from .modeling_namer import CabotNamer
from .public_models import embed_prompts

_PROMPT = "a photo of {}."
_VAGUE = ("something", "something to use")  # these fit every crop, and so would any words that are like them
_NAME_WEIGHT = 6.0  # of the cosine between the words and an object's name
_NEAREST_NAME = 2 / 3  # the least that this cosine counts for, if no everyday name is nearer to the words
_FITS, _BESIDE_THE_BEST = 3.3, 0.6


@torch.no_grad()
def search(
    namer: CabotNamer, words: str, categories: Sequence[str], features: np.ndarray
) -> list[tuple[int, float]]:
    """Those that fit, the best first: each one's place in the list, and its fit.

    A fit is how many standard deviations better the words suit its crops than everyday names do, and a bonus for
    being like its name.
    """
    if not categories:
        return []
    model, prompts = namer.config.image_text_model, map(_PROMPT.format, (words, *_VAGUE))
    asked, *vague = (embed_prompts(model, (prompt,), namer.device).cpu().numpy() for prompt in prompts)
    everyday, names = (
        namer.embed_words([*each]).cpu().numpy() for each in (EVERYDAY, map(kind_of, categories))
    )
    common = np.column_stack([everyday.mean(axis=0), *vague])
    asked, everyday, names = (_without(common, each) for each in (asked, everyday, names))

    usual, likeness = features @ everyday.T, features @ asked
    by_looks = (likeness - usual.mean(axis=1)) / usual.std(axis=1)
    fits = by_looks + _NAME_WEIGHT * _name_likeness(names @ asked, everyday @ asked)
    if (kind := kind_of(re.sub(r"^(an?|the|some|my) ", "", words.lower()))) in IN_ROOMS:
        # A sink is much like a bathtub, but whoever names one does not want the other.
        is_named_so = np.array([family_of(each) == family_of(kind) for each in categories])
        fits = np.where(is_named_so, fits.clip(_FITS), fits * (likeness >= usual.max(axis=1)))
    least = max(_FITS, _BESIDE_THE_BEST * fits.max())
    return [(int(index), float(fits[index])) for index in np.argsort(-fits) if fits[index] >= least]


def _name_likeness(of_objects: np.ndarray, of_everyday: np.ndarray) -> np.ndarray:
    """A purpose such as "somewhere to sleep" is little like any name. What tells is that "bed" is the nearest."""
    shortfall = 1 - of_objects / max(of_everyday.max(), of_objects.max())
    return np.maximum(of_objects, _NEAREST_NAME - shortfall)


def _without(directions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Unit vectors that have no part along any of the directions, which are columns."""
    basis = np.linalg.qr(directions)[0]
    rest = vectors - vectors @ basis @ basis.T
    return rest / np.linalg.norm(rest, axis=-1, keepdims=True).clip(1e-3)
