"""The fields of a row to score, and the ways that people spell their names and values."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from datasets_etcap.errors import InputError

VIEW_COUNTS = ("predicted_views", "oracle_views")
IMAGES = ("images", "good_images")
_NESTED = ("facts", "positions", "good_positions", "areas", "good_areas", *IMAGES)
_FIELDS = {name.replace("_", ""): name for name in ("prediction", *VIEW_COUNTS, *_NESTED)}
_FIELDS["predictions"] = "prediction"
_LIST_OF_TEXTS = re.compile(r"""\s*\[\s*(["'\]]|null|None)""")


class Row(NamedTuple):
    place: str  # such as "scores.csv, line 4"
    fields: dict[str, Any]


def field_name(heading: str) -> str | None:
    """The field that a column or key names, whatever its case and spacing: "Reference 2" is `references`."""
    letters = re.sub(r"[\W_]", "", heading.casefold())
    return "references" if re.fullmatch(r"ref(erence)?s?\d*", letters) else _FIELDS.get(letters)


def make_row(place: str, cells: Iterable[tuple[str, Any]]) -> Row:
    """A row from (heading, value) pairs. Other columns are ignored, and all references are gathered."""
    fields: dict[str, Any] = {}
    for heading, value in cells:
        name = field_name(heading)
        if name == "references":
            if isinstance(value, str) and _LIST_OF_TEXTS.match(value):
                value = _nested_value(place, name, value)
            fields.setdefault(name, []).extend(value if isinstance(value, list) else [value])
        elif name in fields:
            raise InputError(f"{place}: has more than one {name}")
        elif name == "prediction" or (name and not isinstance(value, str)):
            fields[name] = value
        elif name and value.strip():
            fields[name] = _count(value) if name in VIEW_COUNTS else _nested_value(place, name, value)
    return Row(place, {name: value for name, value in fields.items() if value is not None})


def _count(text: str) -> float | str:
    """A number as a spreadsheet shows it. Anything else, such as the ambiguous 1,000, stays text."""
    if re.fullmatch(r"[+-]?\d+([.,](?!\d{3}$)\d+)?([eE][+-]?\d+)?", text.strip()):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else number
    return text


def _nested_value(place: str, name: str, text: str) -> Any:
    """A list or mapping in a cell, written as JSON or, as pandas writes it, as a Python literal."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # Python would silently join the items of ['a' 'b'], which is how NumPy prints an array.
    if not re.search(r"""['"]\s+['"]""", text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text.strip())
    raise InputError(f"{place}: {name} is not valid JSON: {text!r:.60}")
