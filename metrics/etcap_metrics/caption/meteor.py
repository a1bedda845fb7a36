"""METEOR 1.5, by its authors' Java program."""

import re
import tempfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from etcap_metrics.caption.java import bundled_jar, run_jar
from etcap_metrics.scores import ScoreUnavailableError

METEOR_VARIANT = (
    "METEOR 1.5 in Java, as in pycocoevalcap: English, normalised, with paraphrases, and counts pooled over the "
    "corpus. It is not comparable with NLTK's METEOR, which `evaluate` gives"
)


def meteor(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[list[float], float]:
    """Each row's score and the corpus's. The texts are tokenised, so none holds a line break."""
    jar = bundled_jar("meteor/meteor-1.5.jar")
    # The program wants equally many references for every row. It takes the best, so repeats are harmless.
    width = max(map(len, references))
    padded = [text for texts in references for text in islice(cycle(texts), width)]
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "predictions.txt"), Path(folder, "references.txt")
        for file, texts in zip(files, (predictions, padded), strict=True):
            file.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8", errors="replace")
        # Left to find its paraphrases, the program garbles a path that holds a space or an accent.
        paraphrases = jar.parent / "data" / "paraphrase-en.gz"
        output = run_jar(jar, "2G", *files, "-l", "en", "-norm", "-r", str(width), "-a", paraphrases)
    values = [float(value) for value in re.findall(r"^(?:Segment \d+|Final) score:\s+(\S+)", output, re.M)]
    if len(values) != len(predictions) + 1:
        raise ScoreUnavailableError(f"{jar.name} gave {len(values)} scores for {len(predictions)} rows")
    return values[:-1], values[-1]
