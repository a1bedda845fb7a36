"""Where the shipped data, checkpoint and metric modules lie, whatever the working directory."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package. In a checkout or a staged Space they lie beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DEFAULT_DATA = _ROOT / "etcap"
DEFAULT_MODEL = DEFAULT_DATA / "cabot"
OPEN_MODEL = DEFAULT_DATA / "cabot-open"
METRIC_MODULES = tuple(
    _ROOT / "metrics" / name for name in ("embodied_caption", "embodied_navigation", "scene_grounding")
)


def model_folder(name: str | Path) -> Path:
    """The text "open" means the shipped open model, unless a checkpoint of that name lies here."""
    return OPEN_MODEL if name == "open" and not Path("open/config.json").is_file() else Path(name)
