"""A text's lines as a tree: what stands under which heading, list item or row of a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.markers import as_markdown, is_plain, numbering_length
from etcap_metrics.graph.tables import table_cells

# Rules that would rewrite or hide words stay off, so each piece of text is a slice of the original.
_MARKDOWN = MarkdownIt("zero", {"html": True, "maxNesting": 50}).enable(
    ["blockquote", "emphasis", "heading", "hr", "html_inline", "link", "list", "newline", "table"]
)
# A line stands under the last line of a lower rank. Headings have the ranks 1 to 6.
TITLE, PROSE, LISTED, ITEM = 7, 8, 9, 10
_LINE_BREAKS = ("softbreak", "hardbreak")
_UNFINISHED = lexicon.FUNCTION_WORDS - lexicon.DANGLING - lexicon.IGNORED - set(lexicon.NUMBERS)
_CONTINUING = lexicon.BE | lexicon.HAVE | lexicon.RELATIVE | lexicon.CONJUNCTIONS | lexicon.PREPOSITIONS
_NARROWEST_WRAP = 30  # characters in the longest line of a paragraph that a program broke into lines
_SHORT_TITLE = re.compile(r"\w+(?: \w+){0,3}")
_SENTENCE = re.compile(r"(?:An?|The|There|This|It) .*\.")


@dataclass(slots=True)
class Block:
    """A line, or several that were wrapped from one. Positions are in the original text."""

    start: int
    end: int
    rank: int = PROSE
    is_bold: bool = False
    column: "Block | None" = None  # a cell's header
    children: list["Block"] = field(default_factory=list)


def read_layout(text: str) -> tuple[str, list[Block]]:
    """The text with spaces in the place of its markup, and its outermost blocks."""
    if is_plain(text):
        return text, [Block(0, len(text))]
    reader = _LayoutReader(text)
    blocks = list(reader.blocks())
    reader.find_titles(blocks)
    return "".join(reader.plain), _nested(blocks)


def _nested(blocks: list[Block]) -> list[Block]:
    path = [Block(0, 0, rank=0)]
    for block in blocks:
        while path[-1].rank >= block.rank:
            path.pop()
        path[-1].children.append(block)
        path.append(block)
    return path[0].children


class _LayoutReader:
    def __init__(self, text: str) -> None:
        self._markdown, self._unmarked = as_markdown(text)
        self.plain = [" "] * len(text)
        self._position = 0
        self._latest = Block(0, 0)

    def blocks(self) -> Iterator[Block]:
        tokens = _MARKDOWN.parse(self._markdown)
        depth = 0
        rows: list[list[Block]] = []
        for index, token in enumerate(tokens):
            if token.type in ("list_item_open", "list_item_close"):
                depth += token.nesting
            elif token.type == "tr_open":
                rows.append([])
            elif token.type == "table_close":
                yield from self._table(rows, ITEM + 2 * depth)
                rows = []
            elif token.type == "inline" and rows:
                lines = self._lines(token) or [Block(0, 0)]
                rows[-1].append(Block(lines[0].start, lines[-1].end))
            elif token.type == "inline" and tokens[index - 1].type == "heading_open" and not depth:
                for line in self._lines(token):
                    line.rank = int(tokens[index - 1].tag.removeprefix("h"))
                    yield line
            elif token.type == "inline":
                yield from self._paragraph(token, depth, tokens[max(index - 2, 0)].type == "list_item_open")

    def _text(self, block: Block) -> str:
        return "".join(self.plain[block.start : block.end]).strip()

    def _lines(self, inline: Token) -> list[Block]:
        """Copy the words to their own places in `plain`."""
        lines: list[list[Block]] = [[]]
        boldness = 0
        for child in inline.children or ():
            if child.type in _LINE_BREAKS:
                lines.append([])
            elif child.tag == "strong":
                boldness += child.nesting
            elif child.type == "text" and (words := child.content.strip()):
                start = self._unmarked.index(words, self._position)
                self._position = start + len(words)
                self.plain[start : self._position] = words
                lines[-1].append(Block(start, self._position, is_bold=boldness > 0))
        return [self._line(pieces) for pieces in lines if pieces]

    def _line(self, pieces: list[Block]) -> Block:
        first, *rest = pieces
        words = self._text(first)
        if first.is_bold and rest and not words.endswith(":") and self._text(rest[0])[0].isupper():
            self.plain[first.end - words.endswith(".")] = ":"  # "**Mug** A red mug" has a label too
        is_bold = all(piece.is_bold or self._text(piece) == ":" for piece in pieces)
        return Block(first.start + numbering_length(words), pieces[-1].end, is_bold=is_bold)

    def _paragraph(self, inline: Token, depth: int, opens_item: bool) -> Iterator[Block]:
        lines = self._unwrapped(self._lines(inline))
        for position, line in enumerate(lines):
            leads = line.is_bold or self._text(line).endswith(":")
            if opens_item and position == 0:
                line.rank = ITEM + 2 * (depth - 1)
            elif depth and not (leads and self._is_at_margin(line)):
                line.rank = ITEM + 2 * depth - 1
            elif line.is_bold:
                line.rank = TITLE
            elif not leads:
                line.rank = self._prose_rank(opens_paragraph=position == 0)
            self._latest = line
            yield line

    def _prose_rank(self, opens_paragraph: bool) -> int:
        if self._latest.is_bold and self._latest.rank >= ITEM:
            return self._latest.rank + 1  # "1. **Mug**", and then its description, not indented
        is_led = self._latest.rank == PROSE and self._text(self._latest).endswith(":")
        return LISTED if is_led or (self._latest.rank == LISTED and not opens_paragraph) else PROSE

    def _is_at_margin(self, line: Block) -> bool:
        """Markdown takes such a line into the item above it, though it may lead a new list."""
        line_start = self._unmarked.rfind("\n", 0, line.start) + 1
        return not self._unmarked[line_start].isspace()

    def find_titles(self, blocks: list[Block]) -> None:
        """Without its markup, a title is a few words that a sentence or a list follows."""
        edge = Block(0, 0)
        for before, line, after, next_but_one in zip(
            [edge, *blocks], blocks, [*blocks[1:], edge], [*blocks[2:], edge, edge], strict=False
        ):
            if line.column or not _SHORT_TITLE.fullmatch(self._text(line)):
                continue
            is_described = after.rank == PROSE and bool(_SENTENCE.fullmatch(self._text(after)))
            ends_list = before.rank in (PROSE, LISTED) and _SHORT_TITLE.fullmatch(self._text(before))
            if line.rank == PROSE and is_described and not ends_list:
                line.rank = TITLE
            elif _is_item(line) and is_described and next_but_one.rank == line.rank:
                after.rank = line.rank + 1  # "1. Mug", its description, and then "2."
            elif line.rank > ITEM and not _is_item(line) and _is_item(after) and self._is_at_margin(line):
                line.rank = PROSE

    def _unwrapped(self, lines: list[Block]) -> list[Block]:
        texts = [self._text(line) for line in lines]
        is_prose = any(text.endswith(".") for text in texts) and max(map(len, texts)) >= _NARROWEST_WRAP
        joined = lines[:1]
        for before, text, line in zip(texts, texts[1:], lines[1:], strict=False):
            if _is_wrapped(before, text, is_prose):
                joined[-1].end, joined[-1].is_bold = line.end, False
            else:
                joined.append(line)
        return joined

    def _table(self, rows: list[list[Block]], rank: int) -> Iterator[Block]:
        """Each object's cell, with its properties under it."""
        for cell, title, is_name in table_cells(rows, self._text):
            cell.rank = rank if is_name else rank + 1
            cell.column = None if is_name else title or Block(0, 0)
            yield cell


def _is_item(line: Block) -> bool:
    """Items have the even ranks, and the further lines of each the odd rank after its own."""
    return line.rank >= ITEM and (line.rank - ITEM) % 2 == 0


def _is_wrapped(before: str, after: str, is_prose: bool) -> bool:
    """Whether a line break falls inside a sentence, and not between the entries of a list."""
    if not before or not after or before[-1] in ".!?:" or ":" in after.partition(".")[0]:
        return False
    last, first = before.split()[-1], after.split()[0]
    if last in _UNFINISHED or last.endswith(",") or first in _CONTINUING:
        return True
    return is_prose and not first[0].isupper()
