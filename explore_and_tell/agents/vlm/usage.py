"""Adding up a model's exchanges."""

from collections.abc import Mapping, Sequence
from typing import Any


def usage_of(exchanges: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A count of tokens is None if the server left it out of any reply."""
    usage: dict[str, Any] = {"invalid_replies": sum(not each["valid"] for each in exchanges)}
    if exchanges:
        usage["replies"] = len(exchanges)
        for name in ("prompt_tokens", "completion_tokens"):
            counts = [each[name] for each in exchanges]
            usage[name] = None if None in counts else sum(counts)
    return usage


def usage_in_words(usage: Mapping[str, Any]) -> str:
    read, written = usage["prompt_tokens"], usage["completion_tokens"]
    tokens = "not counted by the server" if None in (read, written) else f"{read:,} read, {written:,} written"
    return f"Invalid replies: {usage['invalid_replies']:,} of {usage['replies']:,}. Tokens: {tokens}."
