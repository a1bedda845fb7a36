"""One question to a model and its reply, whoever runs the model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from PIL import Image

from datasets_etcap.digests import short_digest
from datasets_etcap.files import write_text


class Question(NamedTuple):
    pictures: Sequence[Image.Image]
    text: str
    moves: Sequence[str] = ()  # if any, the reply should be held to {"move": one of them}


class Reply(NamedTuple):
    text: str
    cut_off: bool  # by the limit on tokens
    prompt_tokens: int | None  # None if the server does not count
    completion_tokens: int | None


class Chat(Protocol):
    concurrency: int  # how many threads may ask at once

    def ask(self, question: Question) -> Reply: ...


class RememberingChat:
    """Keeps each reply in a folder, and gives again those that an earlier, interrupted run left there."""

    def __init__(self, chat: Chat, folder: Path) -> None:
        self.chat, self.folder, self.concurrency = chat, folder, chat.concurrency
        self._earlier = set(folder.glob("*.json"))

    def ask(self, question: Question) -> Reply:
        pictures = (picture.tobytes() for picture in question.pictures)
        path = self.folder / f"{short_digest(question.text, *pictures)}.json"
        if path in self._earlier:
            try:
                return Reply(*json.loads(path.read_bytes()))
            except (ValueError, TypeError):
                pass  # as after a power cut; it is asked again
        reply = self.chat.ask(question)
        write_text(path, json.dumps(reply))
        return reply
