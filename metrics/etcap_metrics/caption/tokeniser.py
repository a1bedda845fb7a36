"""Caption text to the lower-case Penn Treebank tokens that pycocoevalcap scores, without Java."""

import re
import unicodedata
from functools import lru_cache

from etcap_metrics.caption.token_rules import CLITIC, NEEDS_CONTEXT, ORDINARY_WORD, RULES

# No rule looks further ahead than this, which keeps the time linear on text without spaces.
_LONGEST_TOKEN = 256

# Brackets are absent: pycocoevalcap lists them in capitals but compares in lower case, so they are scored.
_PUNCTUATION = frozenset(["''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";", ""])
_DOTS_OR_DASH = re.compile(r"[. ]{3,}|-{3,4}|[\u2026\u0096\u0097\u2013-\u2015]")
_QUOTES = str.maketrans(
    dict.fromkeys("\u0091\u2018\u201b\u2039", "`")
    | dict.fromkeys("\u0092\u2019\u203a", "'")
    | dict.fromkeys("\u0093\u201c\u00ab", "``")
    | dict.fromkeys('"\u0094\u201d\u00bb', "''")
)
_INSIDE_TOKENS = str.maketrans({"(": "-lrb-", ")": "-rrb-", " ": "\u00a0", "\u00ad": ""})
_SPELLINGS = {
    "[": "-lsb-",
    "]": "-rsb-",
    "{": "-lcb-",
    "}": "-rcb-",
    "\u00a2": "cents",
    "\u00a3": "#",
    "\u00bc": "1/4",
    "\u00bd": "1/2",
    "\u00be": "3/4",
    "\u2153": "1/3",
    "\u2154": "2/3",
    "&lt;": "<",
    "&gt;": ">",
    **dict.fromkeys("\u0080\u00a4\u20a0\u20ac", "$"),
    **dict.fromkeys(["&quot;", "&apos;", "&nbsp;", "&md;", "&mdash;", "&ndash;"], ""),
}


def tokenise(text: str) -> str:
    """The tokens of `text`, joined by spaces. Any white space, line breaks included, counts as a space."""
    chunks = unicodedata.normalize("NFC", text).split()  # an accent may be stored apart from its letter
    pieces = list(map(_chunk_tokens, chunks))
    if None in pieces:
        return " ".join(filter(None, _tokens_in_context(chunks)))
    return " ".join(filter(None, pieces))


@lru_cache(maxsize=1 << 17)
def _chunk_tokens(chunk: str) -> str | None:
    """The tokens of text without spaces, or None if they depend on the next chunk ("1 1/2", "No. 5")."""
    if ordinary := ORDINARY_WORD.fullmatch(chunk):
        return ordinary["word"].lower() + (" 's" if ordinary["possessive"] else "")
    return None if NEEDS_CONTEXT.search(chunk) else _scan(chunk, 0)[0]


def _tokens_in_context(chunks: list[str]) -> list[str]:
    text = " ".join(chunks)
    pieces = []
    start = scanned = 0
    for chunk in chunks:
        if start >= scanned:
            piece = _chunk_tokens(chunk)
            if piece is None:
                piece, scanned = _scan(text, start)
            pieces.append(piece)
        start += len(chunk) + 1
    return pieces


def _scan(text: str, start: int) -> tuple[str, int]:
    """The tokens from `start` to the first space that lies between tokens, and that space's place."""
    tokens = []
    while start < len(text) and text[start] != " ":
        matches = filter(None, (rule.match(text, start, start + _LONGEST_TOKEN) for rule in RULES))
        longest = max(matches, key=re.Match.end, default=None)
        if longest is None:
            start += 1
            continue
        token = longest.groupdict().get("token") or longest.group()
        tokens.append(_spell(token))
        start += len(token)
    return " ".join(token for token in tokens if token not in _PUNCTUATION), start


def _spell(token: str) -> str:
    token = token.lower()
    if _DOTS_OR_DASH.fullmatch(token):
        return ""
    if CLITIC.fullmatch(token) or not any(map(str.isalnum, token)):
        token = token.translate(_QUOTES)
    if token in _SPELLINGS:
        return _SPELLINGS[token]
    return token.replace("&amp;", "&").translate(_INSIDE_TOKENS)
