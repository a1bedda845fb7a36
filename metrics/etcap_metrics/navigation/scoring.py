"""NE, IS and SS of episodes, with their length-penalised forms."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from etcap_metrics.checks import choose_metrics
from etcap_metrics.navigation.encoders import DEFAULT_ENCODER, ImageEncoder
from etcap_metrics.navigation.episode import ScoredFlight, as_picture
from etcap_metrics.navigation.similarity import ImageSimilarity, navigation_error, segmentation_similarity
from etcap_metrics.scores import ScoreInputError, Scores, ScoreUnavailableError

NAVIGATION_METRICS = ("ne", "is", "ss")


def navigation_scores(
    episodes: Iterable[Mapping[str, Any]],
    metrics: str | Iterable[str] | None = None,
    encoder: str | ImageEncoder = DEFAULT_ENCODER,
) -> Scores:
    """Score episodes, which are read one at a time: a generator keeps their pictures out of memory.

    Each has `positions` (every view, the start included), `good_positions` and `oracle_views`. SS needs
    `areas` and `good_areas`, the pixels per category of each view. IS needs `images` and `good_images`, and
    embeds them with `encoder`, a name for `load_encoder` or a function; `notes["is_encoder"]` records it.
    """
    values: dict[str, list[float]] = {name: [] for name in choose_metrics(metrics, NAVIGATION_METRICS)}
    similarity = ImageSimilarity(encoder)
    result = Scores()
    ratios = []
    for index, row in enumerate(episodes):
        episode = ScoredFlight.from_row(index, row)
        ratios.append(episode.length_ratio)
        result.samples.append({})
        for name in list(values):
            try:
                values[name].append(fmean(_view_scores(name, index, episode, similarity)))
            except ScoreUnavailableError as reason:
                result.skip(name, str(reason))
                del values[name]
    if not ratios:
        raise ScoreInputError("there are no rows to score")
    for name, plain in values.items():
        result.add(name, plain)
        pairs = zip(plain, ratios, strict=True)
        result.add(f"{name}_l", [value / ratio if name == "ne" else value * ratio for value, ratio in pairs])
    if "is" in values:
        result.notes["is_encoder"] = similarity.name
    return result


def _view_scores(name: str, index: int, episode: ScoredFlight, similarity: ImageSimilarity) -> list[float]:
    views = episode.scored_views
    if name == "ne":
        return [navigation_error(position, episode.good_positions) for position in episode.positions[views]]
    if name == "ss":
        if episode.areas is None or episode.good_areas is None:
            raise ScoreUnavailableError(f"needs areas and good_areas, which row {index + 1} lacks")
        return [segmentation_similarity(areas, episode.good_areas) for areas in episode.areas[views]]
    if episode.images is None or episode.good_images is None:
        raise ScoreUnavailableError(f"needs images and good_images, which row {index + 1} lacks")
    return similarity(
        [as_picture(index, image) for image in episode.images[views]],
        [as_picture(index, image) for image in episode.good_images],
    )
