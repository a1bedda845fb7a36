"""Importing a module of the user's."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from datasets_etcap.errors import InputError


def import_own(location: str, shown_as: str) -> ModuleType:
    """`location` is "path/to/file.py", or a module, for which the working directory is searched too."""
    folder, module_name = (
        (Path(location).parent, Path(location).stem) if location.endswith(".py") else (Path(), location)
    )
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    if not module_name or module_name.startswith("."):
        raise InputError(f"{shown_as}: is neither a module nor a file.py")
    try:
        return importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"{shown_as}: cannot be imported ({error})") from error
