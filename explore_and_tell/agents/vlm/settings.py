"""Which vision-language model is asked, and how."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from datasets_etcap.digests import files_digest, short_digest
from datasets_etcap.errors import InputError
from explore_and_tell.agents.vlm.prompts import read_prompts

_LEAST = {"max_pictures": 1, "picture_size": 16, "max_tokens": 1, "retries": 0, "concurrency": 1}


@dataclass(frozen=True)
class VlmSettings:
    name: str  # as the server knows it; without `url`, a folder or a name on the Hub
    url: str | None = None  # of a server that speaks OpenAI's chat protocol, such as http://localhost:8000/v1
    prompts: Path | None = None  # a file that replaces some or all of ours
    max_pictures: int = 4  # in one request
    picture_size: int = 512  # a longer side is shrunk to this
    max_tokens: int = 512  # of one reply, any reasoning included
    temperature: float = 0.0
    structured: bool = True  # hold a move's reply to the list of moves, where that can be done
    timeout: float = 120.0  # seconds of silence from the server
    retries: int = 3  # of a request that times out, or gets a 429 or a 5xx
    concurrency: int = 8  # requests under way at once

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("the vision-language model needs a name")
        for name, least in _LEAST.items():
            if type(value := getattr(self, name)) is not int or value < least:
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
        if type(self.temperature) not in (int, float) or not 0 <= self.temperature <= 2:
            raise InputError(f"temperature must be a number from 0 to 2, not {self.temperature!r}")
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout!r}")
        if not isinstance(self.structured, bool):
            raise InputError(f"structured must be true or false, not {self.structured!r}")
        if self.url is not None:
            object.__setattr__(self, "url", _checked_url(self.url))
        read_prompts(self.prompts)  # refuse a bad file before anything slow

    def provenance(self) -> dict[str, Any]:
        """What the replies depend on. The time-out, retries and concurrency may change in a resumed run."""
        names = ("name", "url", "max_pictures", "picture_size", "max_tokens", "structured")
        record = {name: getattr(self, name) for name in names} | {"temperature": float(self.temperature)}
        if self.url is None and Path(self.name).is_dir():
            record["sha256"] = files_digest(Path(self.name).glob("*.safetensors"))
        return record | {"prompts_sha256": short_digest(read_prompts(self.prompts))}


def _checked_url(url: str) -> str:
    # The messages do not quote it, as it may hold a key.
    expected = InputError("the model's URL must look like http://localhost:8000/v1")
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise expected
    except ValueError:
        raise expected from None
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("the model's URL may hold no password and no query; put a key in OPENAI_API_KEY")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
