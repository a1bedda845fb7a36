"""SPICE for paragraphs: its Java program parses each sentence, and the tuples pool per paragraph."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import harmonic_mean
from typing import Any

from etcap_metrics.caption.java import bundled_jar, run_jar
from etcap_metrics.caption.tokeniser import tokenise
from etcap_metrics.scores import ScoreUnavailableError

SPICE_VARIANT = "SPICE 1.0 in Java, with each sentence parsed alone and a paragraph's distinct tuples pooled"

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"'\u201d\u2019)])\s+")


def spice(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    """Each row's score. The texts are raw, since tokenising drops the full stops."""
    jar = bundled_jar("spice/spice-1.0.jar")
    if not (jar.parent / "lib" / "stanford-corenlp-3.6.0-models.jar").is_file():
        raise ScoreUnavailableError(
            "needs Stanford CoreNLP 3.6, which `python -m pycocoevalcap.spice.get_stanford_models` downloads"
        )
    rows: list[int] = []
    requests = []
    for row, (prediction, texts) in enumerate(zip(predictions, references, strict=True)):
        # The program pools the tuples of several references itself, but takes one test sentence at a time.
        reference_sentences = [sentence for text in texts for sentence in _sentences(text)]
        for sentence in _sentences(prediction) if reference_sentences else []:
            requests.append({"image_id": len(rows), "test": sentence, "refs": reference_sentences})
            rows.append(row)
    results = defaultdict(list)
    for result in _run(jar, requests) if requests else []:
        results[rows[result["image_id"]]].append(result)
    return [
        float(harmonic_mean([_matched_share(results[row], side) for side in ("test_tuples", "ref_tuples")]))
        for row in range(len(predictions))
    ]


def _sentences(paragraph: str) -> list[str]:
    return list(filter(None, map(tokenise, _SENTENCE_BREAK.split(paragraph))))


def _run(jar: Path, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        request_file, result_file, cache = (Path(folder, name) for name in ("in.json", "out.json", "cache"))
        request_file.write_text(json.dumps(requests), encoding="utf-8")
        cache.mkdir()
        run_jar(jar, "8G", request_file, "-cache", cache, "-out", result_file, "-detailed", "-silent")
        try:
            return json.loads(result_file.read_bytes())
        except (OSError, ValueError) as error:
            raise ScoreUnavailableError(f"{jar.name} wrote no readable result: {error}") from error


def _matched_share(results: list[dict[str, Any]], side: str) -> float:
    """The share of one side's distinct tuples that were matched for any sentence."""
    entries = [entry for result in results for entry in result[side]]
    distinct = {tuple(entry["tuple"]) for entry in entries}
    matched = {tuple(entry["tuple"]) for entry in entries if entry["truth_value"]}
    return len(matched) / len(distinct) if distinct else 0.0
