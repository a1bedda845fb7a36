"""Turning the bytes of a user's file into text."""

import chardet

# Offered every code page, a detector takes short Western text for Greek or Hebrew.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ENCODINGS = (*_UNICODE, "cp1252", "latin-1")


def decode_text(data: bytes, errors: str = "replace") -> str:
    """Unicode or Windows-1252, without its byte order mark. Newlines are kept; `errors` is `bytes.decode`'s."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    return data.decode(found["encoding"] or "utf-8", errors)
