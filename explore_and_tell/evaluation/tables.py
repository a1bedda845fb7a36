"""A report as Markdown tables like the paper's, padded so that they also read well in a terminal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from datasets_etcap.markdown_text import as_text
from explore_and_tell.agents.vlm.usage import usage_in_words
from explore_and_tell.evaluation.settings import CURVE_VIEWS

_TABLES = {
    "Navigation": {
        "ne": "NE",
        "is": "IS",
        "ss": "SS",
        "ne_l": "NE^l",
        "is_l": "IS^l",
        "ss_l": "SS^l",
        "found_objects": "Found",
        "objects_seen": "Seen",
        "views": "Views",
    },
    "Word overlap": {
        "bleu1": "BLEU1",
        "bleu2": "BLEU2",
        "bleu3": "BLEU3",
        "bleu4": "BLEU4",
        "meteor": "METEOR",
        "rouge_l": "ROUGE-L",
    },
    "Content": {
        "cider": "CIDEr",
        "spice": "SPICE",
        "graph_f1": "Graph F1",
        "cider_l": "CIDEr^l",
        "spice_l": "SPICE^l",
        "graph_f1_l": "Graph F1^l",
    },
    "Against the scene": {
        "object_precision": "Object P",
        "object_recall": "Object R",
        "object_f1": "Object F1",
        "small_object_f1": "Small F1",
        "colour_accuracy": "Colour",
        "relation_accuracy": "Relation",
    },
    "Object F1 by views used": {
        **{f"object_f1_at_{views}": f"F1@{views}" for views in CURVE_VIEWS},
        "object_f1_area": "F1 area",
    },
}
TITLES = {name: title for columns in _TABLES.values() for name, title in columns.items()}
TITLES |= {f"{name}_l": f"{title}^l" for name, title in _TABLES["Word overlap"].items()}
UNSCALED = ("ne", "ne_l", "views")
_COMMAND = re.compile(r"(?<= )\\`(\w[\w .-]*)\\`(?![^ ,.])")  # as `as_text` leaves it


def report_as_markdown(report: Mapping[str, Any]) -> str:
    groups = {name.replace("_", " ").capitalize(): group for name, group in report["subsets"].items()}
    if len(groups) > 1:
        groups["All"] = report
    sections = [_heading(report)]
    for title, columns in _TABLES.items():
        if names := [name for name in columns if name in report["scores"]]:
            rows = [["Subset", *(columns[name] for name in names)]]
            for label, group in groups.items():
                rows.append(
                    [as_text(label), *(shown_score(name, group["scores"].get(name)) for name in names)]
                )
                if group["intervals"]:
                    rows.append(["", *(_interval(name, group["intervals"].get(name)) for name in names)])
            sections.append(f"## {title}\n\n{markdown_table(rows)}")
    sections.append("## Notes\n\n" + "\n".join(f"- {_as_note(line)}" for line in _notes(report)))
    return "\n\n".join(sections) + "\n"


def compare_reports(reports: Mapping[str, Mapping[str, Any]], names: Sequence[str]) -> str:
    """One row for each labelled report, with these scores and their intervals."""
    rows = [["", *(TITLES[name] for name in names)]]
    for label, report in reports.items():
        scores, intervals = report["scores"], report["intervals"]
        cells = (
            f"{shown_score(name, scores.get(name))} {_interval(name, intervals.get(name))}" for name in names
        )
        rows.append([as_text(label), *(cell.strip() for cell in cells)])
    return markdown_table(rows)


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. The first column is set left and the others right."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    padded = (
        [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in [rows[0], rule, *rows[1:]]
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _heading(report: Mapping[str, Any]) -> str:
    run = report["provenance"]
    units = "," if "world" in run else ", NE is in metres,"
    title = f"{agent_in_words(run)}{' (UPPER BOUND)' * run['upper_bound']}"
    return "\n".join(
        [
            "# " + as_text(f"{run['split']}: {title}") + "\n",
            f"Episodes: {report['episodes']:,}. Scenes: {report['scenes']:,}. Rules: {run['rules']}. "
            f"Start: {run['start']}. Renderer: {run['renderer']}."
            + (
                f" World: {run['world']}. Sensors: RGB, {', '.join(run['sensors'])}."
                if "world" in run
                else ""
            ),
            f"Scores are x 100{units} and ^l is length-penalised. Brackets hold 95% intervals.",
            *map(as_text, run["privileged"]),
            *conduct_in_words(report),
        ]
    )


def agent_in_words(run: Mapping[str, Any]) -> str:
    """Of a report's provenance."""
    navigator, captioner = (
        run["vlm"]["name"] if run[half] == "vlm" else run[half] for half in ("navigator", "captioner")
    )
    arguments = "".join(f", {key}={value}" for key, value in run.get("agent_args", {}).items())
    return f"navigator {navigator}, captioner {captioner}{arguments}"


def conduct_in_words(report: Mapping[str, Any]) -> list[str]:
    """The failed episodes and a model's replies, where there are any."""
    lines = []
    if failed := report.get("failed_episodes"):
        lines.append(f"Failed episodes: {failed:,} of {report['episodes']:,}, scored with empty paragraphs.")
    if "replies" in report:
        lines.append(usage_in_words(report))
    return lines


def _notes(report: Mapping[str, Any]) -> list[str]:
    run = report["provenance"]
    lines = [f"{name}: {note}" for name, note in report["notes"].items()]
    for reason in dict.fromkeys(report["skipped"].values()):
        names = [name for name, why in report["skipped"].items() if why == reason and not name.endswith("_l")]
        lines.append(f"Skipped {', '.join(names)}: {reason}")
    if run["data"]["kind"] == "generated":
        lines.append(
            "The scenes and references are generated, so these scores cannot be compared with the paper's."
        )
    for name in ("data", "checkpoint"):
        if name in run:
            lines.append(f"{name.capitalize()}: {run[name]['path']} (sha256 {run[name]['sha256'][:12]})")
    return lines


def _as_note(line: str) -> str:
    """Notes quote paths and other programs' errors. Only a plain command in backticks keeps its markup."""
    return _COMMAND.sub(r"`\1`", as_text(line))


def shown_score(name: str, value: float | None) -> str:
    return "-" if value is None else f"{value if name in UNSCALED else 100 * value:.2f}"


def _interval(name: str, interval: Sequence[float] | None) -> str:
    if interval is None:
        return ""
    low, high = (f"{value:.2f}" if name in UNSCALED else f"{100 * value:.1f}" for value in interval)
    return f"[{low}, {high}]"
