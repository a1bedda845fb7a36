"""Which cells of a table name objects, and which give their properties."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from etcap_metrics.graph.labels import PROPERTY_KEYS
from etcap_metrics.graph.lexicon import COLOURS, PREPOSITIONS, words
from etcap_metrics.graph.morphology import singular

Cell = TypeVar("Cell")

_NAME_TITLES = words("object objects item items name thing furniture")
_INDEX_TITLES = {"", "#", "no", "no.", "id", "index"}
_TITLE_WORDS = _NAME_TITLES | PROPERTY_KEYS | words("category type kind class label")
_NUMBERED = re.compile(r"(?:object|item|thing) #?\d+")


def table_cells(
    rows: Sequence[Sequence[Cell]], text_of: Callable[[Cell], str]
) -> Iterator[tuple[Cell, Cell | None, bool]]:
    """Object by object, its name first: each cell, its title if it has one, and whether it is the name."""
    texts = [[text_of(cell).lower() for cell in row] for row in rows]
    if _has_a_column_per_object(texts):
        rows = list(zip(*rows, strict=True))
        texts = [list(column) for column in zip(*texts, strict=True)]
    titles = texts[0]
    columns = [column for column, cells in enumerate(zip(*texts, strict=True)) if not _only_counts(*cells)]
    columns.sort(key=lambda column: titles[column] not in _NAME_TITLES)
    has_titles = _are_titles(titles)
    for row in rows[1:] if has_titles else rows:
        for column in columns:
            yield row[column], rows[0][column] if has_titles else None, column == columns[0]


def _words(text: str) -> set[str]:
    return set(map(singular, text.split()))


def _are_titles(header: list[str]) -> bool:
    """Markdown needs a header, so an object's row may stand in for one, as "Place mat | red" does."""
    if any(map(_is_title, header)):
        return True
    has_title_word = not _TITLE_WORDS.isdisjoint(_words(" ".join(header)))
    return has_title_word and not any(map(_is_colour_or_place, header))


def _is_colour_or_place(text: str) -> bool:
    first, _, rest = text.partition(" ")
    is_place = first in PREPOSITIONS and "the" in rest.split()
    return is_place or not COLOURS.isdisjoint(text.split())


def _has_a_column_per_object(texts: list[list[str]]) -> bool:
    """Titles such as "Colour" then run down the first column, and not along the header."""
    header, *body = texts
    down = sum(_is_title(row[0]) for row in body)
    along = sum(map(_is_title, header[1:]))
    return down > along and down >= len(body) / 2


def _is_title(text: str) -> bool:
    """Every word must be a title's, since "place mat" is an object."""
    return bool(text) and _words(text.removesuffix(":")) <= _TITLE_WORDS


def _only_counts(title: str, *cells: str) -> bool:
    """Whether a column holds "1", "2" or "Object 1", "Object 2"."""
    if title in _INDEX_TITLES and not any(map(str.isalpha, "".join(cells))):
        return True
    return bool(cells) and all(map(_NUMBERED.fullmatch, cells))
