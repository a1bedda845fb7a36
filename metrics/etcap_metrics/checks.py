"""Checks on input that the scorers share. Messages count rows from 1."""

import math
from collections.abc import Collection, Iterable, Mapping, Sized
from numbers import Real
from typing import Any

from etcap_metrics.scores import ScoreInputError

MAX_TEXT_LENGTH = 100_000
MAX_SCORED_VIEWS = 100_000


class RowError(ScoreInputError):
    """A fault in one row. It keeps the row's index, so that a file reader can name the line."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"row {self.index + 1}: {self.cause}"


def is_list(value: object) -> bool:
    """Whether `value` is a list, tuple, array or column, as opposed to text, a mapping or a scalar."""
    is_scalar = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Sized) and not is_scalar


def is_number(value: object) -> bool:
    """Whether `value` is a finite number that a float can hold."""
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def check_lengths(**columns: Any) -> None:
    """Refuse columns that are not lists, that differ in length, or that are empty."""
    for name, column in columns.items():
        if not is_list(column):
            raise ScoreInputError(f"{name} must be a list with one entry per row, not {column!r:.40}")
    shortest = min(columns, key=lambda name: len(columns[name]))
    longest = max(columns, key=lambda name: len(columns[name]))
    fewest, most = len(columns[shortest]), len(columns[longest])
    if fewest != most:
        raise RowError(fewest, f"is missing from {shortest} ({most} {longest}, but {fewest} {shortest})")
    if not most:
        raise ScoreInputError("there are no rows to score")


def check_text(index: int, name: str, text: object) -> str:
    if not isinstance(text, str):
        raise RowError(index, f"{name} must be text, not {text!r:.40}")
    if len(text) > MAX_TEXT_LENGTH:
        raise RowError(index, f"{name} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
    return text


def check_view_count(index: int, name: str, count: Any) -> int:
    if getattr(count, "ndim", None) == 0:
        count = count.item()
    if not is_number(count) or count != int(count) or not 1 <= count <= MAX_SCORED_VIEWS:
        raise RowError(
            index,
            f"{name} must be a whole number from 1 (the start is a view) to {MAX_SCORED_VIEWS:,}, not {count!r:.40}",
        )
    return int(count)


def choose_metrics(asked: str | Iterable[str] | None, known: Collection[str]) -> list[str]:
    """The known scores that were asked for, all by default. "bleu" means its four orders."""
    if asked is None:
        return list(known)
    chosen = set()
    for name in filter(str.strip, asked.split(",") if isinstance(asked, str) else asked):
        key = name.strip().lower().replace("-", "_")
        matching = {score for score in known if key in (score, f"{score}_l", score.rstrip("1234"))}
        if not matching:
            raise ScoreInputError(f"unknown metric {name!r}; choose from {', '.join(known)}")
        chosen |= matching
    if not chosen:
        raise ScoreInputError(f"no metric was named; choose from {', '.join(known)}")
    return [score for score in known if score in chosen]
