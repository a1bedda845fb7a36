"""The names of categories and colours, checked and turned round for look-up."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from etcap_metrics.checks import is_list
from etcap_metrics.graph.morphology import singular
from etcap_metrics.graph.parser import Parser
from etcap_metrics.scores import ScoreInputError

VocabularySource = Mapping[str, Any] | str | Path  # the data, or a JSON file of it
MAX_FILE_BYTES = 10_000_000


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _invert(what: str, names: Mapping[str, Any]) -> dict[str, str]:
    """From each name to its key. A key names itself too, unless it is another's name."""
    keys: dict[str, str] = {}
    for key, listed in names.items():
        if not is_list(listed) or not all(isinstance(name, str) and _words(name) for name in listed):
            raise ScoreInputError(f"the {what} {key!r} needs a list of names, not {listed!r:.40}")
        for name in listed:
            if (other := keys.setdefault(" ".join(_words(name)), key)) != key:
                raise ScoreInputError(f"{name!r} names both {other!r} and {key!r}")
    for key in names:
        name = " ".join(_words(key))
        if name and singular(name) not in keys:
            keys.setdefault(name, key)
    return keys


class Vocabulary:
    def __init__(self, data: Any) -> None:
        categories = data.get("categories") if isinstance(data, dict) else None
        if not categories or not isinstance(categories, dict) or not isinstance(data.get("colours"), dict):
            raise ScoreInputError('must hold the mappings "categories" and "colours"')
        for name, entry in categories.items():
            if not isinstance(entry, dict) or not isinstance(entry.get("small"), bool):
                raise ScoreInputError(f'the category {name!r} needs "names" and a boolean "small"')
        self.small: dict[str, bool] = {name: entry["small"] for name, entry in categories.items()}
        self._categories = _invert(
            "category", {name: entry.get("names") for name, entry in categories.items()}
        )
        self._colours = _invert("colour", data["colours"])
        self.parser = Parser(self._categories)

    def category(self, noun: str) -> str | None:
        return self._categories.get(noun) or self._categories.get(singular(noun))

    def colours(self, attribute: str) -> list[str]:
        """The colours that an attribute states: one for "dark navy blue", two for "red-and-white"."""
        found = []
        for shade in re.split(r"-and-", re.sub(r"-colou?red$", "", attribute)):
            words = _words(shade)
            endings = (" ".join(words[start:]) for start in range(len(words)))
            found += [self._colours[ending] for ending in endings if ending in self._colours][:1]
        return found


@lru_cache(maxsize=8)
def _from_json(text: str | bytes) -> Vocabulary:
    return Vocabulary(json.loads(text))


def as_vocabulary(source: VocabularySource) -> Vocabulary:
    name = source if isinstance(source, str | Path) else "vocabulary"
    try:
        if not isinstance(source, str | Path):
            return _from_json(json.dumps(source))
        if Path(source).stat().st_size > MAX_FILE_BYTES:
            raise ScoreInputError(f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        return _from_json(Path(source).read_bytes())
    except ScoreInputError as error:
        raise ScoreInputError(f"{name}: {error}") from None
    except (OSError, TypeError, ValueError, RecursionError) as error:
        raise ScoreInputError(f"{name}: cannot be read as JSON ({error})") from None
