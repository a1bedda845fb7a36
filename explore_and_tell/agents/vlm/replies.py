"""Reading a move or a paragraph from a model's reply."""

import re
from collections.abc import Collection

from explore_and_tell.agents.vlm.chat import Reply

# Some servers leave a model's reasoning in its reply, and some templates open the tag themselves.
_REASONING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
_JSON_MOVE = re.compile(r"""["']move["']\s*:\s*["']([^"']*)["'][^{}]*\}""", re.IGNORECASE)
_LABEL = re.compile(r"\A\W*(answer|move)\W*:", re.IGNORECASE)
_WHOLE_SENTENCES = re.compile(r".*[.!?](?=\s|\Z)")


def read_move(reply: Reply, names: Collection[str]) -> str | None:
    """The one move that the reply gives, as JSON or as its bare name. Prose is not searched for a name."""
    text = _REASONING.sub("", reply.text)
    given = _JSON_MOVE.findall(text) or ([] if reply.cut_off else [_LABEL.sub("", text)])
    found = {"_".join(re.findall(r"[^\W_]+", each.lower())) for each in given}
    return found.pop() if len(found) == 1 and found <= set(names) else None


def read_paragraph(reply: Reply) -> str:
    """On one line. Of a reply that was cut off, the whole sentences."""
    text = " ".join(_REASONING.sub("", reply.text).split())
    if reply.cut_off:
        return whole[0] if (whole := _WHOLE_SENTENCES.match(text)) else ""
    return text
