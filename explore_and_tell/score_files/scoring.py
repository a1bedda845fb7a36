"""Giving a file's rows to each scorer whose fields they hold."""

import unicodedata
import warnings
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from datasets_etcap.errors import InputError
from etcap_metrics import (
    CAPTION_METRICS,
    NAVIGATION_METRICS,
    Scores,
    SmallCorpusWarning,
    caption_scores,
    navigation_scores,
)
from etcap_metrics.checks import RowError, choose_metrics
from etcap_metrics.grounding import GROUNDING_METRICS, LOCATED_METRICS, grounding_scores, located_scores
from etcap_metrics.navigation import DEFAULT_ENCODER
from explore_and_tell.score_files.fields import IMAGES, VIEW_COUNTS, Row


@dataclass(frozen=True)
class ScoreOptions:
    metrics: str | None
    document_frequencies: Path | None
    encoder: str | None
    vocabulary: Any
    image_folder: Path  # where the rows' relative paths begin


def score_rows(rows: list[Row], options: ScoreOptions) -> Scores:
    """Every chosen score that the rows allow. A field that one row has, all must have."""
    every = (*CAPTION_METRICS, *NAVIGATION_METRICS, *GROUNDING_METRICS, *LOCATED_METRICS)
    chosen = choose_metrics(options.metrics, every)
    present = {name for row in rows for name in row.fields}
    if not present & {"positions", "facts"}:
        present.add("references")  # nothing else could be scored, so their absence is the fault to report
    _refuse_unused(options, chosen, present)
    # Captions come last because they may start Java, and a fault in a row should show at once.
    scorers = (
        ("positions", NAVIGATION_METRICS, _navigation),
        ("facts", GROUNDING_METRICS, _grounding),
        ("places", LOCATED_METRICS, _located),
        ("references", CAPTION_METRICS, _captions),
    )
    results = []
    try:
        for field, known, scorer in scorers:
            names = [name for name in chosen if name in known]
            if names and field in present:
                results.append(scorer(rows, names, options))
            elif options.metrics:
                results.append(Scores(skipped=dict.fromkeys(names, f"needs rows with {field}")))
    except RowError as error:
        place, number = rows[error.index].place, f"row {error.index + 1}"
        where = place if place.endswith(number) else f"{place} ({number})"
        raise InputError(f"{where}: {error.cause}") from error
    return reduce(Scores.merged, results)


def _refuse_unused(options: ScoreOptions, chosen: list[str], present: set[str]) -> None:
    uses = (
        ("--encoder", options.encoder, "IS", ["is"], "images"),
        ("--document-frequencies", options.document_frequencies, "CIDEr", ["cider"], "references"),
        (
            "--vocabulary",
            options.vocabulary,
            "grounded scores",
            [*GROUNDING_METRICS, *LOCATED_METRICS],
            "facts",
        ),
    )
    for option, value, purpose, scores, field in uses:
        if value is not None and field not in present:
            raise InputError(f"{option} is only for {purpose}, but no row has {field}")
        if value is not None and set(scores).isdisjoint(chosen):
            raise InputError(f"{option} is only for {purpose}, which --metrics leaves out")


def _column(rows: list[Row], name: str) -> list[Any]:
    for index, row in enumerate(rows):
        if name not in row.fields:
            raise RowError(index, f"has no {name}")
    return [row.fields[name] for row in rows]


def _captions(rows: list[Row], names: list[str], options: ScoreOptions) -> Scores:
    predictions, references = _column(rows, "prediction"), _column(rows, "references")
    rows = [_with_predicted_views(index, row) for index, row in enumerate(rows)]
    has_views = any(name in row.fields for row in rows for name in VIEW_COUNTS)
    predicted, oracle = (_column(rows, name) if has_views else None for name in VIEW_COUNTS)
    with warnings.catch_warnings(action="ignore", category=SmallCorpusWarning):  # it is in the notes
        return caption_scores(predictions, references, predicted, oracle, names, options.document_frequencies)


def _with_predicted_views(index: int, row: Row) -> Row:
    """An episode's positions tell how many views it took."""
    positions = row.fields.get("positions")
    if not isinstance(positions, list):
        return row
    stated = row.fields.get("predicted_views", len(positions))
    if stated != len(positions):
        raise RowError(index, f"predicted_views is {stated!r:.20}, but there are {len(positions)} positions")
    return Row(row.place, row.fields | {"predicted_views": stated})


def _navigation(rows: list[Row], names: list[str], options: ScoreOptions) -> Scores:
    def located(images: Any) -> Any:
        if not isinstance(images, list):
            return images
        return [options.image_folder / image if isinstance(image, str) else image for image in images]

    episodes = (row.fields | {name: located(row.fields.get(name)) for name in IMAGES} for row in rows)
    return navigation_scores(episodes, names, options.encoder or DEFAULT_ENCODER)


def _grounding(rows: list[Row], names: list[str], options: ScoreOptions) -> Scores:
    predictions, facts = (_composed(_column(rows, name)) for name in ("prediction", "facts"))
    return _only(names, grounding_scores(predictions, facts, _vocabulary(rows, options)))


def _located(rows: list[Row], names: list[str], options: ScoreOptions) -> Scores:
    places, facts = (_composed(_column(rows, name)) for name in ("places", "facts"))
    return _only(names, located_scores(places, facts, _vocabulary(rows, options)))


def _only(names: list[str], result: Scores) -> Scores:
    def chosen(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: entries[name] for name in names if name in entries}

    samples = [chosen(sample) for sample in result.samples]
    return Scores(chosen(result.scores), samples, chosen(result.skipped), chosen(result.notes))


def _vocabulary(rows: list[Row], options: ScoreOptions) -> Any:
    """The one that was asked for, or else the one that the rows carry, or else ET-Cap's."""
    if options.vocabulary is not None:
        return _composed(options.vocabulary)
    carried = None
    for index, row in enumerate(rows):
        if "vocabulary" in row.fields:
            if not isinstance(row.fields["vocabulary"], dict):
                raise RowError(index, 'vocabulary must hold the mappings "categories" and "colours"')
            if carried not in (None, row.fields["vocabulary"]):
                raise RowError(
                    index, "has another vocabulary than an earlier row; choose one with --vocabulary"
                )
            carried = row.fields["vocabulary"]
    if carried is not None:
        return _composed(carried)
    from datasets_etcap import annotation  # imports the simulator

    return annotation.vocabulary()


def _composed(value: Any) -> Any:
    """Every text in a JSON value with its accents composed, since macOS stores them as separate marks."""
    if isinstance(value, dict):
        return {_composed(key): _composed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
