"""What a command prints: its result, and its progress on the way."""

import sys
from typing import Any, NamedTuple


class Output(NamedTuple):
    data: dict[str, Any]  # plain JSON values, printed under --json
    text: str  # printed otherwise


# For all but the first process under `accelerate launch`.
SILENT = Output({}, "")


def report_progress(stage: str) -> None:
    """For a stage of a few seconds. Only to a terminal, so that a log holds nothing but an error."""
    if sys.stderr.isatty():
        print(f"{stage}...", file=sys.stderr, flush=True)
