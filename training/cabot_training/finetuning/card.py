"""A fine-tuned checkpoint's card."""

from pathlib import Path

from cabot_training.finetuning.plan import FineTuningPlan
from cabot_training.finetuning.scores import Comparison, score_table
from datasets_etcap.markdown_text import as_text
from explore_and_tell.hub_names import is_hub_name
from explore_and_tell.resources import DEFAULT_MODEL, OPEN_MODEL

_SECTION = """## Fine-tuning

It was fine-tuned from {start}, whose card credits what that learnt from. {learnt}

Scores are times 100, on at most {episodes} validation episodes of the data that it was fine-tuned on, and of the data
that it rehearsed.

{table}
{notes}
"""
_BEFORE = "## Training\n"


def fine_tuned_card(card: str, plan: FineTuningPlan, given_start: str, scores: Comparison) -> str:
    """The card that training wrote, with what fine-tuning added and how it scored."""
    names = ", ".join(map(as_text, plan.new_categories))
    section = _SECTION.format(
        start=_name_of(plan.start, given_start),
        learnt=f"Its new categories are: {names}." if names else "It learnt no new category.",
        episodes=plan.recipe.finetuning.episodes,
        table=score_table(scores),
        notes="".join(f"\n{as_text(note)}\n" for note in plan.notes),
    )
    return card.replace(_BEFORE, section + _BEFORE, 1)


def _name_of(start: Path, given: str) -> str:
    """Never a local path, since the card may be published."""
    if start in (DEFAULT_MODEL.resolve(), OPEN_MODEL.resolve()):
        return f"Explore and Tell's `etcap/{start.name}`"
    return as_text(given) if is_hub_name(given) else f"a local checkpoint, {as_text(start.name)}"
