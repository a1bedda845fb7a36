"""Refusing references that would be scored wrongly: ids under the heading Ref, and several joined in one text."""

import logging
import re
from collections import defaultdict
from typing import Any

from datasets_etcap.errors import InputError
from explore_and_tell.score_files.fields import FileRecord, field_name, is_one_text, plain_heading

_Column = list[tuple[str, Any]]  # (place, value)

_CODE = re.compile(r"(?=.*\d)[!-~]+")
_WORDS_IN_A_LABEL = 2
_JOINT = re.compile(r"\||\[SEP\]|<sep>|(?<=[a-z]{3}[.!?]) ?[;,](?= ?[A-Z])")
_LINE_BREAK = re.compile(r"[\n\r\t\v\u2028]")
# Lists that lack their quotes or their brackets, or are R's or NumPy's. Atomic groups keep the time linear.
_LOOSE_LIST = re.compile(
    r"(\[|c\(|array\(\[)[^\],]*+,[^\]]*(\]|\)|\], dtype=.*\))"
    r"""|["'\u201c](?>.*?["'\u201d], ?["'\u201c]).*["'\u201d]"""
)

logger = logging.getLogger(__name__)


def check_reference_columns(records: list[FileRecord], has_lists: bool) -> None:
    """`has_lists` is for JSON, whose writer had no need to put several references on the lines of one text."""
    columns: dict[str, _Column] = defaultdict(list)
    unread = set()
    for place, cells in records:
        for heading, value in cells:
            if field_name(heading) == "references" and value is not None and str(value).strip():
                columns[heading].append((place, value))
            elif heading not in unread and _resembles_a_reference(heading, value):
                unread.add(heading)
                logger.warning(
                    "warning: %s: %r is not scored; to score it, name it like reference_2", place, heading
                )
    for heading, column in columns.items():
        letters = plain_heading(heading)
        if letters[-1].isdigit():  # a numbered column is the way to say that each cell is one reference
            continue
        _refuse_ids(heading, column, [columns[other] for other in columns if other != heading])
        texts = [(place, value.strip()) for place, value in column if is_one_text(value)]
        is_plural = letters.endswith("s")
        uses_semicolons = is_plural and 2 * sum(";" in text for _, text in texts) > len(column)
        for place, text in texts:
            if joint := _joint(text, uses_semicolons, uses_lines=is_plural or not has_lists):
                raise InputError(
                    f"{place}: the references seem to be joined with {joint!r}; give a JSON list, or the columns "
                    f"reference_1, reference_2, ... (if each is one reference, rename {heading!r} to reference_1)"
                )


def _resembles_a_reference(heading: str, value: Any) -> bool:
    """Such as a sentence under "Reference B"."""
    is_named_so = not field_name(heading) and plain_heading(heading).startswith("ref")
    return is_named_so and isinstance(value, str) and len(value.split()) > _WORDS_IN_A_LABEL


def _joint(text: str, uses_semicolons: bool, uses_lines: bool) -> str | None:
    if found := _JOINT.search(text) or (uses_lines and _LINE_BREAK.search(text)):
        return found.group().strip(" ")
    if uses_semicolons and ";" in text:
        return ";"
    return "," if _LOOSE_LIST.fullmatch(text) else None


def _refuse_ids(heading: str, column: _Column, others: list[_Column]) -> None:
    def is_short(values: _Column) -> bool:
        return all(len(str(value).split()) <= _WORDS_IN_A_LABEL for _, value in values)

    if not all(is_one_text(value) or type(value) in (int, float) for _, value in column):
        return
    are_codes = all(_CODE.fullmatch(str(value).strip()) for _, value in column)
    if are_codes or (is_short(column) and not all(map(is_short, others))):
        place, value = column[0]
        raise InputError(
            f"{place}: {heading!r} seems to hold ids, such as {value!r:.40}, and would be scored as a reference; "
            "rename it to id (or to reference_1, if it does hold references)"
        )
