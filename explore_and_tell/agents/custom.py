"""Finding a user's own agent from its name."""

import inspect
from collections.abc import Mapping
from typing import Any

from datasets_etcap.errors import InputError
from explore_and_tell.agents.interfaces import AnyNavigator, Captioner
from explore_and_tell.own_code import import_own


def find_agent(name: str) -> type:
    """The class that "module:Class" or "path/to/file.py:Class" names. The working directory is searched."""
    location, _, class_name = name.rpartition(":")
    if not location or (location.startswith(".") and not location.endswith(".py")) or not class_name:
        raise InputError(f"{name}: an agent is named as module:Class or file.py:Class")
    module = import_own(location, name)

    agent = getattr(module, class_name, None)
    if not inspect.isclass(agent):
        raise InputError(f"{name}: {module.__file__ or location} has no class {class_name}")
    if not issubclass(agent, AnyNavigator | Captioner):
        raise InputError(f"{name}: must subclass explore_and_tell's Navigator, Captioner or both")
    if inspect.isabstract(agent):
        raise InputError(f"{name}: does not define {' or '.join(sorted(agent.__abstractmethods__))}")
    return agent


def check_arguments(name: str, arguments: Mapping[str, Any]) -> None:
    """Refuse keyword arguments that the named agent's constructor does not take, or that are too few."""
    signature = inspect.signature(find_agent(name))
    try:
        signature.bind(**arguments)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise InputError(f"{name}: {error}; it takes {takes} (--agent-arg key=value)") from error
