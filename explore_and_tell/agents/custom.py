"""Finding a user's own agent from its name."""

import importlib
import inspect
import sys
from pathlib import Path

from datasets_etcap.errors import InputError
from explore_and_tell.agents.interfaces import AnyNavigator, Captioner


def find_agent(name: str) -> type:
    """The class that "module:Class" or "path/to/file.py:Class" names. The working directory is searched."""
    location, _, class_name = name.rpartition(":")
    folder, module_name = (
        (Path(location).parent, Path(location).stem) if location.endswith(".py") else (Path(), location)
    )
    if not module_name or module_name.startswith(".") or not class_name:
        raise InputError(f"{name}: an agent is named as module:Class or file.py:Class")
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"{name}: cannot be imported ({error})") from error

    agent = getattr(module, class_name, None)
    if not inspect.isclass(agent):
        raise InputError(f"{name}: {module.__file__ or module_name} has no class {class_name}")
    if not issubclass(agent, AnyNavigator | Captioner):
        raise InputError(f"{name}: must subclass explore_and_tell's Navigator, Captioner or both")
    if inspect.isabstract(agent):
        raise InputError(f"{name}: does not define {' or '.join(sorted(agent.__abstractmethods__))}")
    try:
        inspect.signature(agent).bind()
    except TypeError as error:
        raise InputError(f"{name}: must be constructible without arguments ({error})") from error
    return agent
