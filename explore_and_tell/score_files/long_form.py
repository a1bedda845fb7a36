"""Files that give each reference a row of its own, and repeat the prediction."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from datasets_etcap.errors import InputError
from etcap_metrics import tokenise
from etcap_metrics.checks import MAX_TEXT_LENGTH
from explore_and_tell.score_files.fields import (
    FileRecord,
    Row,
    field_name,
    is_one_text,
    make_row,
    plain_heading,
    plain_id,
)

_ID = re.compile(
    r"u?id|key|(image|img|picture|photo|video|file|scene|episode|sample|example|item)(id|name|path)?"
)
# Columns that count the rows or say whose a reference is, and so differ among the rows of one prediction.
_ABOUT_THE_REFERENCE = re.compile(r"(ref|caption(id|n|i)|annotat|annid|sent|rater|unnamed).*|index|row|n|")


class _Entry(NamedTuple):
    row: Row
    prediction: str  # its tokens, since a spreadsheet may curl the quotes of one copy
    ids: tuple[tuple[str, str], ...]  # (heading, id)
    rest: str  # the other cells, which the rows of one prediction share

    @property
    def references(self) -> set[str]:
        return set(self.row.fields["references"])


def gathered_rows(records: list[FileRecord]) -> list[Row]:
    """The rows, of which those that differ only in their one reference, and share an id, become one."""
    rows = [make_row(*record) for record in records]
    if not all(map(_has_one_reference, records)):
        return rows
    entries = list(map(_entry, records, rows))
    if not any(entry.ids for entry in entries):
        _refuse_repeats_without_ids(entries)
        return rows
    _refuse_predictions_given_once(entries)
    entries = _merged(entries)
    _refuse_unmerged(entries)
    if len(entries) < len(rows):
        _refuse_edited_copies(entries)
    return [entry.row for entry in entries]


def _has_one_reference(record: FileRecord) -> bool:
    cells = [(heading, value) for heading, value in record.cells if field_name(heading) == "references"]
    return len(cells) == 1 and is_one_text(cells[0][1])


def _entry(record: FileRecord, row: Row) -> _Entry:
    ids, rest = [], {name: value for name, value in row.fields.items() if name != "references"}
    for heading, value in record.cells:
        letters = plain_heading(heading)
        if _ID.fullmatch(letters):
            if name := plain_id(value):
                ids.append((heading, name))
        elif not field_name(heading) and not _ABOUT_THE_REFERENCE.fullmatch(letters):
            rest[heading] = value
    prediction = tokenise(str(rest.pop("prediction", ""))[:MAX_TEXT_LENGTH])
    return _Entry(row, prediction, tuple(sorted(ids)), repr(sorted(rest.items())))


def _merged(entries: list[_Entry]) -> list[_Entry]:
    groups: dict[object, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        groups[(entry.ids, entry.prediction, entry.rest) if entry.ids else index].append(index)
    kept = dict(enumerate(entries))
    for first, *others in groups.values():
        texts = [entries[index].row.fields["references"][0] for index in (first, *others)]
        if len(set(texts)) > 1:  # or else they are the same sample twice, which counts twice
            place, fields = entries[first].row
            kept[first] = entries[first]._replace(row=Row(place, fields | {"references": texts}))
            for index in others:
                del kept[index]
    return list(kept.values())


def _refuse_unmerged(entries: list[_Entry]) -> None:
    first_seen: dict[tuple[str, str, str], _Entry] = {}
    for entry in entries:
        for heading, name in entry.ids:
            first = first_seen.setdefault((heading, name, entry.prediction), entry)
            if first.references != entry.references:
                raise InputError(
                    f"{entry.row.place}: repeats the prediction for {heading} {name!r:.40} with another reference, "
                    "but other columns differ; remove those, or give each row's references as a JSON list"
                )


def _refuse_edited_copies(entries: list[_Entry]) -> None:
    first_seen: dict[object, _Entry] = {}
    for entry in entries:
        if entry.ids and first_seen.setdefault((entry.ids, entry.rest), entry).references != entry.references:
            heading, name = entry.ids[0]
            raise InputError(
                f"{entry.row.place}: {heading} {name!r:.40} has a row for each reference, but their predictions differ"
            )


def _refuse_predictions_given_once(entries: list[_Entry]) -> None:
    """A spreadsheet saves merged cells so."""
    for above, entry in pairwise(entries):
        if (
            above.prediction
            and not entry.prediction
            and entry.ids in ((), above.ids)
            and entry.references != above.references
        ):
            raise InputError(
                f"{entry.row.place}: has a reference, but no prediction or id of its own; "
                "if it belongs to the row above, repeat that row's id and prediction"
            )


def _refuse_repeats_without_ids(entries: list[_Entry]) -> None:
    """Models do repeat themselves, so only neighbours, or half of all rows, raise the doubt."""
    groups = defaultdict(list)
    for entry in entries:
        if entry.prediction:
            groups[entry.prediction].append(entry)
    repeated = [group for group in groups.values() if any(e.references != group[0].references for e in group)]
    doubtful = [
        entry
        for above, entry in pairwise(entries)
        if entry.prediction and entry.prediction == above.prediction and entry.references != above.references
    ]
    if repeated and 2 * sum(map(len, repeated)) >= len(entries):
        doubtful.append(repeated[0][1])
    if doubtful:
        raise InputError(
            f"{doubtful[0].row.place}: repeats a prediction with another reference, so the rows may be one sample "
            "or several; add a column id, which is the same in the rows of one sample"
        )
