"""Where objects come from, and how a source's instances divide into pools."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple, Protocol

from datasets_etcap.assets.asset import Asset
from datasets_etcap.assets.categories import CATEGORIES

Pool = Literal["train", "held_out", "any"]

BUILTIN = "builtin"
MEAN_WEIGHT = {
    is_base: fmean(category.weight for category in CATEGORIES.values() if category.is_base == is_base)
    for is_base in (True, False)
}

# The paper's 8,324 training scenes then hold each training instance about five times, so that the
# instances of the `common` subset have practically all been seen. These numbers define the splits.
_TRAINING_INSTANCES_AT_MEAN_WEIGHT = 150
_FEWEST_TRAINING_INSTANCES = 12
_HELD_OUT_INSTANCES = range(500_000, 1_000_000)


class SourceCredit(NamedTuple):
    source: str
    creator: str
    licence: str


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def categories(self) -> Sequence[str]: ...

    def instances(self, category: str, pool: Pool) -> Sequence[Any]:
        """Keys for `asset`, in an order that is the same on every machine."""

    def asset(self, category: str, instance: Any) -> Asset: ...

    def check_usable(self) -> None:
        """Raises `InputError` if not one of its instances can be made."""

    def credits(self) -> list[SourceCredit]: ...


class BuiltinSource:
    name = BUILTIN

    def categories(self) -> Sequence[str]:
        return list(CATEGORIES)

    def instances(self, category: str, pool: Pool) -> Sequence[int]:
        if category not in CATEGORIES:
            return ()
        if pool != "train":
            return _HELD_OUT_INSTANCES if pool == "held_out" else range(_HELD_OUT_INSTANCES.stop)
        frequency = CATEGORIES[category].weight / MEAN_WEIGHT[CATEGORIES[category].is_base]
        return range(max(_FEWEST_TRAINING_INSTANCES, round(_TRAINING_INSTANCES_AT_MEAN_WEIGHT * frequency)))

    def asset(self, category: str, instance: int) -> Asset:
        from datasets_etcap.assets.builtin import builtin_asset

        return builtin_asset(category, instance)

    def check_usable(self) -> None:
        """The built-in objects always are."""

    def credits(self) -> list[SourceCredit]:
        return []
