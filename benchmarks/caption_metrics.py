"""Time tokenising + BLEU + ROUGE-L + CIDEr-D against pycocoevalcap, and again on ten times the rows.

The paragraphs are generated from a Zipf-distributed vocabulary of made-up words, with ET-Cap's mean length
(50 words in 6 sentences). Each measurement runs in a fresh process, so no cache is warm.
"""

import argparse
import contextlib
import io
import resource
import string
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from etcap_metrics import caption_scores

Scorer = Callable[[list[str], list[list[str]]], dict[str, float]]
ENDINGS = ["", "", "", "", "", "", "", "", "", "", ",", ",", "'s", "-like"]


def generate_rows(rows: int, vocabulary_size: int = 5000) -> tuple[list[str], list[list[str]]]:
    """A prediction and three references per row, which share about half of their words."""
    rng = np.random.default_rng(0)
    letters = list(string.ascii_lowercase)
    stems = ["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(vocabulary_size)]
    cumulative = np.cumsum(1 / np.arange(1, vocabulary_size + 1))

    def draw(count: int) -> np.ndarray:
        return np.searchsorted(cumulative, rng.random(count) * cumulative[-1])

    def paragraph(topic: np.ndarray) -> str:
        length = rng.integers(35, 66)
        numbers = np.where(rng.random(length) < 0.7, topic[:length], draw(length))
        endings = rng.integers(len(ENDINGS), size=length)
        words = [stems[n] + ENDINGS[e] for n, e in zip(numbers.tolist(), endings.tolist(), strict=True)]
        sentences = (" ".join(words[start : start + 9]).rstrip(",") for start in range(0, length, 9))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    texts = [[paragraph(topic) for _ in range(4)] for topic in (draw(65) for _ in range(rows))]
    return [row[0] for row in texts], [row[1:] for row in texts]


def ours(predictions: list[str], references: list[list[str]]) -> dict[str, float]:
    return caption_scores(predictions, references, metrics="bleu,rouge_l,cider").scores


def pycocoevalcap(predictions: list[str], references: list[list[str]]) -> dict[str, float]:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    truth, guesses = (
        PTBTokenizer().tokenize(
            {row: [{"caption": text} for text in texts] for row, texts in enumerate(side)}
        )
        for side in (references, [[text] for text in predictions])
    )
    with contextlib.redirect_stdout(io.StringIO()):
        bleu = Bleu().compute_score(truth, guesses)[0]
    return {f"bleu{order}": value for order, value in enumerate(bleu, 1)} | {
        "rouge_l": Rouge().compute_score(truth, guesses)[0],
        "cider": Cider().compute_score(truth, guesses)[0],
    }


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def cpu_seconds() -> float:
    java = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + java.ru_utime + java.ru_stime


def measure(scorer: Scorer, rows: int) -> tuple[float, float, float, dict[str, float]]:
    """Wall and CPU seconds, the megabytes added to the peak (Java's excluded), and the scores."""
    predictions, references = generate_rows(rows)
    memory, cpu, wall = peak_megabytes(), cpu_seconds(), time.perf_counter()
    scores = scorer(predictions, references)
    return time.perf_counter() - wall, cpu_seconds() - cpu, peak_megabytes() - memory, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6108)
    parser.add_argument("--scale", type=int, default=10, help="how many times larger the last run is")
    args = parser.parse_args()

    print(f"{'scorer':15}{'rows':>8}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}")
    results = []
    for scorer, rows in ((pycocoevalcap, args.rows), (ours, args.rows), (ours, args.rows * args.scale)):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            results.append(pool.submit(measure, scorer, rows).result())
        print(f"{scorer.__name__:15}{rows:8}" + "{:9.2f}{:9.2f}{:9.0f}".format(*results[-1]), flush=True)
    theirs, small, large = results
    print(f"speed-up: {theirs[0] / small[0]:.1f}x wall, {theirs[1] / small[1]:.1f}x CPU")
    print(
        f"{args.scale}x the rows: {large[1] / small[1]:.1f}x CPU, {large[2] / max(small[2], 1):.1f}x memory"
    )
    print(f"largest difference in a score: {max(abs(small[3][k] - v) for k, v in theirs[3].items()):.1e}")


if __name__ == "__main__":
    main()
