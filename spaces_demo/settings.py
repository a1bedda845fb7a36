"""What a visitor has chosen. The page's controls and its address are drawn from this, never the reverse."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from datasets_etcap.errors import InputError
from explore_and_tell.names import checked_names
from spaces_demo.crew import CABOT
from spaces_demo.scenes import ROOMS, TABLETOP, WORLDS
from spaces_demo.steering import STRIDES

LAST_NUMBER = 999_999
MAX_WORDS = 50
BUILT = "yours"  # the address's name for a scene that the visitor built
TABS = {"watch": "Watch", "fly": "Fly", "race": "Race", "inside": "Look inside", "own": "Your own"}
SIDES = ("left", "right")
_RIVALS = {TABLETOP: "Oracle", ROOMS: "Sweep"}


@dataclass(frozen=True)
class PageSettings:
    world: str = TABLETOP
    scene: int | None = 12  # None is the one that they built
    start: int = 1
    lost: bool = False
    tab: str = "watch"
    navigator: str = CABOT
    left: str = CABOT  # the navigators of the race
    right: str = _RIVALS[TABLETOP]
    side: str = "left"  # which of them is downloaded and looked into
    stride: str = list(STRIDES)[1]
    keep_aim: bool = True
    open_model: bool = False
    words: str = ""

    @property
    def place(self) -> dict[str, Any]:
        """All that decides where a flight begins."""
        return {"world": self.world, "scene": self.scene, "start": self.start, "lost": self.lost}

    def changed(
        self, changes: Mapping[str, object], navigators: Mapping[str, Collection[str]]
    ) -> "PageSettings":
        """With these values, which may be text as it was typed or found in an address. `navigators` are by world."""
        options: dict[str, Collection[str]] = dict.fromkeys(("navigator", *SIDES), ())
        options |= {"world": WORLDS, "tab": TABS, "side": SIDES, "stride": STRIDES}
        read: dict[str, Any] = {}
        for name, value in changes.items():
            if name == "scene":
                read[name] = None if value in (None, "", BUILT) else as_number(value, name)
            elif name == "start":
                read[name] = as_number(value or 0, name)
            elif name in ("lost", "keep_aim", "open_model"):
                read[name] = one_of(str(value).lower(), ("0", "1", "false", "true"), name) in ("1", "true")
            elif name == "words":
                read[name] = ", ".join(as_words(str(value)))
            elif name not in ("navigator", *SIDES):
                read[name] = one_of(value, options[one_of(name, options, "setting")], name)
        if read.get("scene", self.scene) is None:  # what visitors build is a tabletop
            leaves = "scene" not in read and read.get("world", TABLETOP) != TABLETOP
            read |= {"scene": PageSettings.scene} if leaves else {"world": TABLETOP}
        world = read.get("world", self.world)
        for name, usual in {"navigator": CABOT, "left": CABOT, "right": _RIVALS[world]}.items():
            kept = getattr(self, name) if getattr(self, name) in navigators[world] else usual
            read[name] = one_of(changes.get(name, kept), navigators[world], name)
        if world == ROOMS:
            read["lost"] = False  # no start there faces anything in particular
        return replace(self, **read)


def as_number(value: object, what: str) -> int:
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,20}\s*", value):
        value = int(value)
    if not isinstance(value, int | float) or not 0 <= value <= LAST_NUMBER or value != int(value):
        raise InputError(f"The {what} is a whole number from 0 to {LAST_NUMBER:,}.")
    return int(value)


def as_words(text: str) -> tuple[str, ...]:
    given = [word for word in re.split(r"[,;\n]", text) if word.strip()]
    if len(given) > MAX_WORDS:
        raise InputError(f"Your words: {len(given):,} are more than the limit of {MAX_WORDS}")
    return checked_names(given, "Your words") if given else ()


def one_of(value: object, options: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{value!r:.40} is no choice for “{what}”. These are: {'; '.join(options)}.")
    return value
