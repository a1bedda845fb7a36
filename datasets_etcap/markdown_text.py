"""Putting other people's words into Markdown."""

import re

# Reports are also read in a terminal, so a sign is left alone where it can mean nothing.
_MARKUP = re.compile(
    r"""
    [\\`*\[\]<>|~$\#]
    | &(?=\#?\w+;)                  # an entity
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, unless it is inside a word
    | ^[-+=](?![^-= ])              # a bullet or a rule
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^\d+(?=[.)](?: |$))")


def as_text(words: str) -> str:
    """One line that Markdown shows as it was typed, in a heading, a table's cell or a paragraph."""
    line = " ".join(words.split()).encode(errors="backslashreplace").decode()  # a path need not be Unicode
    return _NUMBERED.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))
