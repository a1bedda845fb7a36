"""Rows from CSV and its relatives. The header, found by its names, tells which delimiter is in use."""

import csv
import io
from contextlib import suppress
from itertools import zip_longest

from datasets_etcap.errors import InputError
from explore_and_tell.score_files.fields import Row, field_name, make_row

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 50


def table_rows(name: str, text: str) -> list[Row]:
    lines = io.StringIO(text, newline=None).readlines()
    header_index, delimiter, headings = _find_header(name, lines)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    while True:
        place = f"{name}, line {header_index + reader.line_num + 2}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: a quotation mark is unclosed or out of place ({error})") from error
        if cells is None:
            break
        cells = _trimmed(cells)
        if len(cells) > len(headings):
            raise InputError(
                f"{place}: has {len(cells)} cells under {len(headings)} headings; "
                f"put text that holds {delimiter!r} in double quotes"
            )
        if cells and cells != headings:  # joined files repeat their header
            rows.append(make_row(place, zip_longest(headings, cells, fillvalue="")))
    _refuse_joined_references(rows)
    return rows


def _find_header(name: str, lines: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                headings = _trimmed(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
                fields = set(map(field_name, headings)) - {None}
                if len(fields) > 1 and fields & {"prediction", "positions"}:
                    return index, delimiter, headings
    raise InputError(
        f"{name}: is neither JSON nor a table with the columns prediction and references "
        f"(or positions and good_positions); it begins {''.join(lines[:3]).strip()!r:.60}"
    )


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip(" \t\n\u00a0\ufeff") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _refuse_joined_references(rows: list[Row]) -> None:
    """Several references joined in one cell would be scored, wrongly, as one long one."""
    references = [row.fields.get("references", []) for row in rows]
    if rows and all(len(texts) == 1 and "|" in str(texts[0]) for texts in references):
        raise InputError(
            f"{rows[0].place}: the references seem to be joined with '|'; "
            "give a JSON list, or the columns reference_1, reference_2, ..."
        )
