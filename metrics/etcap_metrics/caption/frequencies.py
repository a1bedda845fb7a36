"""Document frequencies kept from a large corpus, so that CIDEr-D can score a single episode."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etcap_metrics.caption.inputs import check_references
from etcap_metrics.caption.ngrams import Corpus
from etcap_metrics.caption.tokeniser import tokenise
from etcap_metrics.checks import check_lengths
from etcap_metrics.scores import ScoreInputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class DocumentFrequencies:
    """How many of a corpus's `documents` (one row's references each) hold each n-gram.

    `counts` leaves out n-grams that only one document holds: CIDEr weighs them like unseen ones.
    """

    documents: int
    counts: dict[str, int]

    def __post_init__(self) -> None:
        if type(self.documents) is not int or not 2 <= self.documents < 2**53:
            raise ScoreInputError(
                f"document frequencies need 2 documents or more, not {self.documents!r:.40}"
            )
        if not isinstance(self.counts, dict):
            raise ScoreInputError("counts must map n-grams to numbers of documents")
        for ngram, count in self.counts.items():
            if type(count) is not int or not 0 <= count <= self.documents:
                raise ScoreInputError(
                    f"{ngram!r:.40} cannot be in {count!r:.20} of {self.documents} documents"
                )

    @classmethod
    def from_references(cls, references: Sequence[Sequence[str] | str]) -> "DocumentFrequencies":
        """Count over raw references, a list of them for each row."""
        check_lengths(references=references)
        tokens = [list(map(tokenise, texts)) for texts in check_references(references)]
        counts = {
            spelling: count
            for ngrams in Corpus([""] * len(tokens), tokens).ngrams()
            for spelling, count in zip(ngrams.spellings(), ngrams.document_counts().tolist(), strict=True)
            if count > 1
        }
        return cls(len(tokens), counts)

    def save(self, path: str | Path) -> None:
        """Write JSON. An interruption leaves any earlier file as it was."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = {"format_version": FORMAT_VERSION, "documents": self.documents, "counts": self.counts}
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
            scratch = Path(folder, path.name)
            scratch.write_text(json.dumps(content, indent=0, sort_keys=True) + "\n", encoding="utf-8")
            scratch.replace(path)

    @classmethod
    def load(cls, path: str | Path) -> "DocumentFrequencies":
        try:
            content = json.loads(Path(path).read_bytes())
            version = content.get("format_version") if isinstance(content, dict) else None
            if version != FORMAT_VERSION:
                raise ScoreInputError(
                    f"its format_version is {version!r}, and this release reads {FORMAT_VERSION}"
                )
            return cls(content.get("documents"), content.get("counts"))
        except (ValueError, RecursionError) as error:
            raise ScoreInputError(f"{path}: cannot be read as document frequencies: {error}") from error
