"""Agents, the episode runner, evaluation and the `cabot` command. Each name is imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explore_and_tell.agents.baselines import (
        OracleNavigator,
        RandomNavigator,
        RuleNavigator,
        StillNavigator,
    )
    from explore_and_tell.agents.cabot import CabotCaptioner, CabotNavigator
    from explore_and_tell.agents.interfaces import Captioner, Navigator, Observation, PrivilegedNavigator
    from explore_and_tell.agents.joint import JointNavigator
    from explore_and_tell.agents.template import TemplateCaptioner
    from explore_and_tell.checkpoint import load_cabot
    from explore_and_tell.episode import Episode, Task
    from explore_and_tell.episode_file import load_episode, save_episode
    from explore_and_tell.evaluation.evaluate import evaluate
    from explore_and_tell.evaluation.settings import Settings
    from explore_and_tell.flight import Flight, begin_flights
    from explore_and_tell.runner import fly, run_episodes

__all__ = [
    "CabotCaptioner",
    "CabotNavigator",
    "Captioner",
    "Episode",
    "Flight",
    "JointNavigator",
    "Navigator",
    "Observation",
    "OracleNavigator",
    "PrivilegedNavigator",
    "RandomNavigator",
    "RuleNavigator",
    "Settings",
    "StillNavigator",
    "Task",
    "TemplateCaptioner",
    "begin_flights",
    "evaluate",
    "fly",
    "load_cabot",
    "load_episode",
    "run_episodes",
    "save_episode",
]

_NAMES_BY_MODULE = {
    "agents.baselines": ("OracleNavigator", "RandomNavigator", "RuleNavigator", "StillNavigator"),
    "agents.cabot": ("CabotCaptioner", "CabotNavigator"),
    "agents.interfaces": ("Captioner", "Navigator", "Observation", "PrivilegedNavigator"),
    "agents.joint": ("JointNavigator",),
    "agents.template": ("TemplateCaptioner",),
    "checkpoint": ("load_cabot",),
    "episode": ("Episode", "Task"),
    "episode_file": ("load_episode", "save_episode"),
    "evaluation.evaluate": ("evaluate",),
    "evaluation.settings": ("Settings",),
    "flight": ("Flight", "begin_flights"),
    "runner": ("fly", "run_episodes"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
