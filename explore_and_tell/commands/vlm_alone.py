"""What `explore` and `caption` do with `--vlm`: one episode, and the record of its replies."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from datasets_etcap.simulator.episode import Episode, Task
from datasets_etcap.simulator.movement import Rules
from explore_and_tell.agents.interfaces import AgentUnavailableError, Observation
from explore_and_tell.agents.vlm.agent import VlmAgent
from explore_and_tell.agents.vlm.settings import VlmSettings
from explore_and_tell.agents.vlm.usage import usage_in_words, usage_of
from explore_and_tell.commands.output import report_progress


def explore_with_vlm(
    settings: VlmSettings, device: str, task: Task, rules: Rules, renderer: str
) -> tuple[Episode, str, dict[str, Any]]:
    """The flight, the paragraph, and the transcript."""
    from explore_and_tell.runner import run_episodes

    agent = VlmAgent(settings, device)
    report_progress("Flying")
    (episode,) = run_episodes([task], agent, rules, renderer)
    (paragraph,) = agent.describe_flights([Observation.of(0, task, episode)])
    return episode, paragraph, _transcript(agent, agent.take_exchanges()[0])


def caption_with_vlm(settings: VlmSettings, device: str, pictures: Sequence[np.ndarray]) -> dict[str, Any]:
    agent = VlmAgent(settings, device)
    if len(pictures) > settings.max_pictures:
        print(
            f"{settings.name} is shown {settings.max_pictures} of the {len(pictures)} pictures, evenly spread; "
            "--vlm-arg max_pictures=N changes that",
            file=sys.stderr,
        )
    (paragraph,) = agent.describe([pictures])
    exchanges = agent.take_exchanges()[0]
    if not paragraph:
        cause = "was cut off; raise --vlm-arg max_tokens=N" if exchanges[-1]["cut_off"] else "was empty"
        raise AgentUnavailableError(f"{settings.name} gave no paragraph in two tries: its last reply {cause}")
    return {"paragraph": paragraph, "objects": None} | _transcript(agent, exchanges)


def _transcript(agent: VlmAgent, exchanges: list[Any]) -> dict[str, Any]:
    usage = usage_of(exchanges)
    if usage["invalid_replies"]:
        print(usage_in_words(usage), file=sys.stderr)
    return {"vlm": agent.settings.provenance(), **usage, "exchanges": exchanges}
