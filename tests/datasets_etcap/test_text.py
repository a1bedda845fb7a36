import codecs

import pytest

from datasets_etcap.text import decode_text

WESTERN = [
    "Renée\u2019s Atelier \u2013 Œil",
    "café",
    "Müller",
    "“naïve”",
    "€5",
    "Škoda",
    "ß",
    "90°",
    "São João…",
]
FILES = ['{"creator": "%s"}', "prediction,references\r\n%s,a mug\r\n", "# %s\nv 0 0 0\nv 1 0 0\n"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_text_is_read_as_it_was_written(encoding):
    words = WESTERN if encoding == "cp1252" else [*WESTERN, "红色的杯子", "кружка", "😀"]
    texts = [file % word for file in FILES for word in words]
    assert [decode_text(text.encode(encoding)) for text in texts] == texts


def test_a_big_endian_mark_is_dropped():
    assert decode_text(codecs.BOM_UTF16_BE + "é".encode("utf-16-be")) == "é"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(encoding):
    text = "v 0.1 0.2 0.3\n" * 40_000 + "usemtl doré\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "a+AGE-b ~{x~}", "# coding: latin-1\ncafé", "v 1 2 3\n" + "\0" * 50])
def test_utf8_that_looks_like_something_else(text):
    assert decode_text(text.encode()) == text


def test_bytes_that_windows_leaves_undefined_are_latin_1():
    assert decode_text(b"# caf\xe9 \x81 x\n", "strict") == "# café \x81 x\n"


def test_damage_is_marked_or_refused():
    cut = "a mug".encode("utf-16")[:-1]
    assert decode_text(cut) == "a mu\ufffd"
    with pytest.raises(UnicodeDecodeError):
        decode_text(cut, "strict")
