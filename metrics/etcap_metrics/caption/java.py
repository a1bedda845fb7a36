"""Running the Java scorers that pycocoevalcap bundles.

Its own wrappers are not used: they write into their install folder and hang when Java fails.
"""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from etcap_metrics.scores import ScoreUnavailableError


def bundled_jar(relative_path: str) -> Path:
    spec = find_spec("pycocoevalcap")
    if spec is None or not spec.submodule_search_locations:
        raise ScoreUnavailableError("needs Java and the coco extra: in a clone, pip install '.[coco]'")
    return Path(next(iter(spec.submodule_search_locations)), relative_path)


def run_jar(jar: Path, memory: str, *arguments: str | Path) -> str:
    """What the program prints."""
    java = shutil.which("java")
    if java is None:
        raise ScoreUnavailableError("needs Java, and there is no `java` on the PATH")
    command = [java, f"-Xmx{memory}", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-jar", jar, *arguments]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise ScoreUnavailableError(f"Java did not start: {error}") from error
    if result.returncode:
        lines = (result.stderr or result.stdout).splitlines()
        causes = [line for line in lines if line[:1].strip()] or ["no message"]  # stack frames are indented
        raise ScoreUnavailableError(f"{jar.name} failed with status {result.returncode}: {causes[-1]:.200}")
    return result.stdout
