"""The YAML of a recipe: version 1.2's plain values, `<<` merges, no key twice, and limits on size."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from datasets_etcap.errors import InputError
from datasets_etcap.text import decode_text

MAX_RECIPE_BYTES = 100_000
MAX_EXPANDED_CHARACTERS = 200_000
MAX_DEPTH = 20

_TAG = "tag:yaml.org,2002:"
_DIGITS = "[0-9][0-9_]{0,99}"
_PLAIN_VALUES = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"[-+]?({_DIGITS}|0x[0-9a-fA-F]{{1,99}}|0o[0-7]{{1,99}}|0b[01]{{1,99}})",
    "float": rf"[-+]?(({_DIGITS}(\.[0-9_]*)?|\.{_DIGITS})([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": "<<",
}
_KNOWN_TAGS = {_TAG + name for name in (*_PLAIN_VALUES, "str", "seq", "map")}


class _RecipeLoader(yaml.SafeLoader):
    """PyYAML follows YAML 1.1, where 010 is 8, 1:30 is 90, `on` is true, 2025-01-31 is a date and 1e-4 is text."""

    yaml_implicit_resolvers: ClassVar[dict] = {  # type: ignore[misc]
        None: [(_TAG + name, re.compile(rf"({pattern})\Z")) for name, pattern in _PLAIN_VALUES.items()]
    }

    def construct_document(self, node: yaml.Node) -> Any:
        _check_nodes(node)
        return super().construct_document(node)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int:
        digits = self.construct_scalar(node).replace("_", "")
        return int(digits, 10 if digits.lstrip("+-").isdigit() else 0)


_RecipeLoader.add_constructor(_TAG + "int", _RecipeLoader.construct_whole_number)


def read_mapping(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise InputError(f"{path}: a recipe is at most {MAX_RECIPE_BYTES:,} bytes")
    try:
        text = decode_text(path.read_bytes(), errors="strict")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not valid text; save the file as UTF-8") from error
    values = parse_yaml(text, str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path}: a recipe is a YAML mapping of keys to values")
    return values


def parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _RecipeLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; YAML does not take its no-break spaces for spaces" if "\u00a0" in text else ""
        raise InputError(f"{source}: {line}{error.problem!s:.200}{hint}") from error
    except yaml.reader.ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        raise InputError(f"{source}: line {number}: YAML does not allow {text[error.position]!r}") from error
    except RecursionError as error:
        raise InputError(f"{source}: is nested more than {MAX_DEPTH} deep") from error
    except (ValueError, LookupError) as error:
        raise InputError(f"{source}: a value does not fit its !! tag ({error!s:.80})") from error


def parse_override(text: str, source: str) -> Any:
    """What follows `key=` on a command line, where a # starts no comment."""
    is_plain = not text.lstrip().startswith(("'", '"', "[", "{"))
    return text.strip() if is_plain and "#" in text else parse_yaml(text, source)


def as_switch(value: Any) -> Any:
    """yes, no, on and off, where a switch is wanted. Anything else is returned as it is."""
    return yaml.SafeLoader.bool_values.get(value.lower(), value) if isinstance(value, str) else value


def _check_nodes(root: yaml.Node) -> None:
    """Visits a node once for each alias of it, as building the values would, but gives up in time."""
    size, pending = 0, [(root, 0)]
    while pending:
        node, depth = pending.pop()
        size += len(node.value)
        if size > MAX_EXPANDED_CHARACTERS:
            raise _fault(f"its aliases expand to more than {MAX_EXPANDED_CHARACTERS:,} characters", None)
        if depth > MAX_DEPTH:
            raise _fault(f"is nested more than {MAX_DEPTH} deep, or holds itself", node)
        if node.tag not in _KNOWN_TAGS:
            raise _fault(f"a recipe has no use for the tag {node.tag!r}", node)
        if isinstance(node, yaml.MappingNode):
            _check_repeats([key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
            pending += [(child, depth + 1) for pair in node.value for child in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]


def _check_repeats(keys: list[yaml.ScalarNode]) -> None:
    seen = set()
    for key in keys:
        if key.value in seen:
            raise _fault(f"{key.value!r} is given twice", key)
        seen.add(key.value)


def _fault(problem: str, node: yaml.Node | None) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark if node else None)
