"""What a command hands back to be printed."""

from typing import Any, NamedTuple


class Output(NamedTuple):
    data: dict[str, Any]  # plain JSON values, printed under --json
    text: str  # printed otherwise


# For all but the first process under `accelerate launch`.
SILENT = Output({}, "")
