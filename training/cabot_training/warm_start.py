"""Starting perception from a trained one. Labels are matched by name, so the two may know different ones."""

from pathlib import Path

import torch

from cabot_training.checkpoints import WEIGHTS
from datasets_etcap.errors import InputError
from explore_and_tell.checkpoint import load_cabot
from explore_and_tell.resources import DEFAULT_MODEL
from modeling_cabot import CabotPerception, CabotPerceptionConfig
from modeling_cabot.configuration_cabot import FEATURE, FEATURE_COLOUR

# A new label that is a narrower form of a known one begins as that.
_BROADER = {FEATURE: "part:", FEATURE_COLOUR: "part 1 colour:"}
_LABEL_HEAD = "label_head."


def warm_start(perception: CabotPerception, half: str, checkpoint: str) -> str:
    """Copy the "finder" or the "crop_encoder" of a whole checkpoint. Returns what was done, in words."""
    folder = DEFAULT_MODEL if checkpoint == "shipped" else Path(checkpoint)
    captioner = load_cabot(folder)[0].captioner
    if captioner.config.regions != "objects":
        raise InputError(f"{folder}: has no {half} to start from, since its regions are not objects")
    source = captioner.scene_encoder.perception
    own, theirs = (getattr(model, half).state_dict() for model in (perception, source))
    known = {label: row for row, label in enumerate(_labels(source.config))}
    labels = _labels(perception.config)
    rows = [known.get(label, known.get((label[0], _broader(label[1])))) for label in labels]
    with torch.no_grad():
        for name, weight in own.items():
            if (
                name not in theirs
                or weight.shape[name.startswith(_LABEL_HEAD) :]
                != (theirs[name].shape[name.startswith(_LABEL_HEAD) :])
            ):
                raise InputError(
                    f"{folder / WEIGHTS}: its {half} has other sizes than this recipe's, at {name}"
                )
            if name.startswith(_LABEL_HEAD):
                weight[[row is not None for row in rows]] = theirs[name][
                    [row for row in rows if row is not None]
                ]
            else:
                weight.copy_(theirs[name])
    added, dropped = set(labels) - set(known), set(known) - set(labels)
    changes = f": {len(labels) - len(added)} labels kept, {len(added)} added, {len(dropped)} dropped"
    return f"{half} starts from {folder}{changes if half == 'crop_encoder' else ''}"


def _labels(config: CabotPerceptionConfig) -> list[tuple[str, str]]:
    """The rows of the crop encoder's label head."""
    return [
        *(("category", name) for name in config.categories),
        ("no object", ""),
        *(("colour", name) for name in config.colours),
        *(("attribute", name) for name in config.attributes),
    ]


def _broader(name: str) -> str:
    return next(
        (wide + name.removeprefix(narrow) for narrow, wide in _BROADER.items() if name.startswith(narrow)),
        name,
    )
