"""Rows from CSV and its relatives. The header, found by its names, tells which delimiter is in use."""

import csv
import io
import re
from contextlib import suppress
from itertools import zip_longest

from datasets_etcap.errors import InputError
from explore_and_tell.score_files.fields import FileRecord, Row, field_name
from explore_and_tell.score_files.long_form import gathered_rows
from explore_and_tell.score_files.references import check_reference_columns

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 50


def table_rows(name: str, text: str) -> list[Row]:
    lines = io.StringIO(text, newline=None).readlines()
    header_index, delimiter, headings = _find_header(name, lines)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    records = []
    while True:
        start = header_index + reader.line_num + 1
        place = f"{name}, line {start + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: a quotation mark is unclosed or out of place ({error})") from error
        if cells is None:
            break
        if _swallows_cells(
            cells, lines[start : header_index + reader.line_num + 1], delimiter, len(headings)
        ):
            raise InputError(
                f"{place}: a stray quotation mark seems to join several cells or rows; "
                "remove it, or double it and put its whole cell in double quotes"
            )
        cells = _trimmed(cells)
        if len(cells) > len(headings):
            raise InputError(
                f"{place}: has {len(cells)} cells under {len(headings)} headings; "
                f"put text that holds {delimiter!r} in double quotes"
            )
        if cells and cells != headings:  # joined files repeat their header
            records.append(FileRecord(place, list(zip_longest(headings, cells, fillvalue=""))))
    check_reference_columns(records, has_lists=False)
    return gathered_rows(records)


def _swallows_cells(cells: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a quoted text holds what look like borders of cells. In prose, a space or digit follows a comma."""
    if len(lines) == 1 and len(cells) >= width:
        return False
    border = re.compile(
        "\t" if delimiter == "\t" else rf"{re.escape(delimiter)}(?!\s)(?!(?<=\d.)\d)|{re.escape(delimiter)}$"
    )
    texts = (cell for cell in cells if not cell.lstrip().startswith(("[", "{", "(")))
    return any(map(border.search, texts)) and all(border.search(line) for line in lines if line.strip())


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
