"""Rows from a file, whose content decides its format: JSON, JSON Lines or a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets_etcap.errors import InputError
from datasets_etcap.text import decode_text
from explore_and_tell.score_files.fields import FileRecord, Row, field_name, is_one_text
from explore_and_tell.score_files.long_form import gathered_rows
from explore_and_tell.score_files.references import check_reference_columns
from explore_and_tell.score_files.tables import table_rows

MAX_BYTES = 256 * 2**20
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')
_VALUE_START = re.compile(r"[^\s\ufeff]")


def read_rows(path: Path) -> list[Row]:
    text = _read_text(path)
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        values = _json_values(path, text)
        records = [record for line, value in values for record in _json_records(path, line, value)]
        check_reference_columns(records, has_lists=True)
        rows = gathered_rows(records)
    else:
        rows = table_rows(str(path), text) if text.strip() else []
    if not rows:
        raise InputError(f"{path}: has no rows to score")
    return rows


def read_json(path: Path) -> Any:
    """The file's JSON value, or the list of them if it is JSON Lines."""
    values = [value for _, value in _json_values(path, _read_text(path))]
    return values[0] if len(values) == 1 else values


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
    if max(len(data), path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MiB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")):
        raise InputError(f"{path}: is a workbook, an archive or Parquet; save it as CSV or JSON")
    try:
        if b"\0" not in data and not data.decode(errors="ignore").isascii():
            data.decode()  # a file that is only partly UTF-8 is refused: any reading would garble its scores
        return decode_text(data, errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not valid text; save the file as UTF-8") from error


def _json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value and the line that it starts on."""
    text = re.sub(r"\r\n?", "\n", text)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            near = text[error.pos : error.pos + 20].partition("\n")[0]
            raise InputError(
                f"{path}, line {error.lineno}: is not valid JSON at {near!r} ({error.msg})"
            ) from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: is not usable JSON ({error})") from error
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if seen.setdefault(key, value) != value and seen[key] is not value:
            raise ValueError(f"the key {key!r:.40} has two values")
    return seen


def _json_records(path: Path, line: int, value: Any) -> list[FileRecord]:
    if isinstance(value, dict):
        listed = _listed_rows(path, value)
        if listed is None:
            return [_json_record(f"{path}, line {line}", value)]
        value = listed
    if not isinstance(value, list):
        raise InputError(f"{path}, line {line}: a row must be a JSON object, not {value!r:.40}")
    return [_json_record(f"{path}, row {number}", item) for number, item in enumerate(value, 1)]


def _listed_rows(path: Path, value: dict[str, Any]) -> list[Any] | None:
    """The rows of {"samples": [row, ...]} or {"predictions": [...], "references": [...]}; None for a row."""
    columns = {key: column for key, column in value.items() if field_name(key)}
    if not columns:
        lists = [item for item in value.values() if isinstance(item, list) and item and type(item[0]) is dict]
        return lists[0] if len(lists) == 1 else None
    if not any(key.casefold() == "predictions" and isinstance(item, list) for key, item in columns.items()):
        return None
    lengths = {key: len(column) if isinstance(column, list) else 0 for key, column in columns.items()}
    if len(set(lengths.values())) > 1:
        shortest = min(lengths, key=lengths.__getitem__)
        raise InputError(
            f"{path}, row {lengths[shortest] + 1}: is missing from {shortest} (lengths {lengths})"
        )
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    # As in `evaluate`, each entry is a sample, and a text is its one reference.
    return [
        row | {key: [row[key]] for key in row if field_name(key) == "references" and is_one_text(row[key])}
        for row in rows
    ]


def _json_record(place: str, item: Any) -> FileRecord:
    if not isinstance(item, dict):
        raise InputError(f"{place}: a row must be a JSON object, not {item!r:.40}")
    if not {"prediction", "positions"}.intersection(map(field_name, item)):
        if {"image_id", "caption"} <= item.keys() or "annotations" in item:
            raise InputError(f"{place}: is in COCO's format; give two files: cabot score RESULTS ANNOTATIONS")
        raise InputError(f"{place}: has neither a prediction nor positions (its keys are {list(item)!r:.80})")
    return FileRecord(place, list(item.items()))
