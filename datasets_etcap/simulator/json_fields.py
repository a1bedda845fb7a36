"""Checked values of a scene file. An error names the field, and quotes what it holds."""

from typing import Any

from datasets_etcap.errors import InputError


def read_entries(
    document: dict[str, Any], key: str, fewest: int, most: int, name: str
) -> list[dict[str, Any]]:
    entries = document.get(key)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"{name}: {key} must be a list of JSON objects, not {shown(entries)}")
    if not fewest <= len(entries) <= most:
        raise InputError(f"{name}: must have {fewest} to {most} {key}, not {len(entries)}")
    return entries


def read_numbers(values: object, count: int, low: float, high: float, where: str) -> tuple[Any, ...]:
    if not isinstance(values, list) or len(values) != count:
        raise InputError(f"{where} must be a list of {count} numbers, not {shown(values)}")
    return tuple(read_number(value, low, high, f"{where}[{index}]") for index, value in enumerate(values))


def read_number(value: object, low: float, high: float, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{where} must be a number from {low:g} to {high:g}, not {shown(value)}")
    return float(value)


def shown(value: object) -> str:
    return "missing" if value is None else f"{value!r:.60}"
