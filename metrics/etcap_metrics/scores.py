"""The result of every scorer, and the error for input that cannot be scored."""

from dataclasses import dataclass, field


class ScoreInputError(ValueError):
    """Input that cannot be scored. Its one-line message names the row and the cause."""


@dataclass
class Scores:
    """Unscaled scores (0.6, not 60) of a corpus and of each of its rows.

    A score that could not be computed is absent from `scores`, and `skipped` says why. `notes` records
    what a reader needs to interpret the scores, such as the image encoder behind IS.
    """

    scores: dict[str, float] = field(default_factory=dict)
    samples: list[dict[str, float]] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def merged(self, other: "Scores") -> "Scores":
        """These scores together with another scorer's on the same rows."""
        samples = self.samples or other.samples
        if self.samples and other.samples:
            samples = [ours | theirs for ours, theirs in zip(self.samples, other.samples, strict=True)]
        return Scores(
            self.scores | other.scores, samples, self.skipped | other.skipped, self.notes | other.notes
        )
