"""Words for the open model, as people type or save them."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from datasets_etcap.errors import InputError
from datasets_etcap.text import decode_text

MAX_NAMES = 2000
MAX_NAME_LENGTH = 100
MAX_FILE_BYTES = 1_000_000
_HEADINGS = ("name", "names", "category", "categories", "label", "labels")


def read_names(argument: str) -> tuple[str, ...]:
    """What `--names` takes: a text file with a name on each line, or names between commas."""
    is_path = (
        len(argument) < 255
        and "," not in argument
        and re.search(r"[/\\]|\.(txt|csv|tsv|json|names)$", argument, re.I)
    )
    path = Path(argument).expanduser()
    if not (is_path or (len(argument) < 255 and path.is_file())):
        return checked_names(re.split(r"[,;\n]", argument), "--names")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a file of names is at most {MAX_FILE_BYTES:,} bytes")
    text = decode_text(path.read_bytes())
    if text.lstrip().startswith(("[", "{")):
        raise InputError(f"{path}: looks like JSON; write one name on each line")
    lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    cells = csv.reader((re.sub(r"[;\t]", ",", line) for line in lines), skipinitialspace=True)
    rows = [row for row in ([cell.strip() for cell in row if cell.strip()] for row in cells) if row]
    if len(rows) > 1 and (wide := next((row for row in rows if len(row) > 1), None)):
        raise InputError(
            f"{path}: the line {', '.join(wide)!r:.60} has several columns; write one name on each line"
        )
    names = [name for row in rows for name in row]
    return checked_names(names[1:] if names and names[0].lower() in _HEADINGS else names, str(path))


def checked_names(names: Iterable[str], source: str) -> tuple[str, ...]:
    """Each once, with its spacing tidied."""
    tidy = (" ".join(unicodedata.normalize("NFC", name).replace("_", " ").split()) for name in names)
    unique: dict[str, str] = {}
    for name in filter(None, tidy):
        if not any(map(str.isalpha, name)) or len(name) > MAX_NAME_LENGTH:
            raise InputError(
                f"{source}: {name!r:.40} is no name: it needs a letter, and at most {MAX_NAME_LENGTH} characters"
            )
        if any(unicodedata.category(letter) == "Cc" for letter in name):
            raise InputError(f"{source}: {name!r:.40} holds a control character")
        unique.setdefault(name.casefold(), name)
    if not 0 < len(unique) <= MAX_NAMES:
        raise InputError(f"{source}: must give 1 to {MAX_NAMES:,} names, not {len(unique):,}")
    return tuple(unique.values())
