"""ET-Cap's 57 categories: their sizes, frequencies and everyday names."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Measure = Literal["horizontal", "horizontal_capped", "longest", "width"]
MAX_MODELS_PER_PLACING_CATEGORY = 1000
MAX_CAPPED_HEIGHT = 2.0


class Category(NamedTuple):
    name: str
    is_base: bool
    size: float  # metres, along `measure`
    measure: Measure  # "horizontal_capped" also holds the height to 2 m
    models: int  # how many source models the paper had, which sets how often it is drawn
    nouns: tuple[str, ...]  # what a writer calls it, the most usual first

    @property
    def weight(self) -> int:
        return self.models if self.is_base else min(self.models, MAX_MODELS_PER_PLACING_CATEGORY)

    def scale(self, extents: Sequence[float]) -> float:
        """The factor that brings an upright object with these x, y and z extents to the category's size."""
        x, y, z = extents
        measured = {
            "horizontal": max(x, y),
            "horizontal_capped": max(x, y, z * self.size / MAX_CAPPED_HEIGHT),
            "longest": max(x, y, z),
            "width": x,
        }[self.measure]
        return self.size / max(float(measured), 1e-30)


_Row = tuple[str, float, Measure, int, str]

_BASES: list[_Row] = [
    ("bed", 2.0, "horizontal", 233, "bed"),
    ("bench", 1.2, "horizontal", 1811, "bench"),
    ("bookshelf", 1.0, "horizontal_capped", 451, "bookshelf, bookcase"),
    ("bathtub", 1.2, "horizontal", 856, "bathtub, tub"),
    ("cabinet", 1.0, "horizontal_capped", 1571, "cabinet, cupboard"),
    ("file", 1.0, "horizontal_capped", 298, "filing cabinet, file cabinet"),
    ("sofa", 1.5, "horizontal", 3172, "sofa, couch"),
    ("piano", 1.5, "horizontal", 239, "piano"),
    ("table", 1.2, "longest", 8436, "table"),
    ("washer", 1.0, "longest", 169, "washing machine, washer"),
]

_PLACING: list[_Row] = [
    ("airplane", 0.3, "longest", 4044, "toy plane, toy airplane, model aircraft"),
    ("bus", 0.3, "longest", 937, "toy bus, model bus"),
    ("car", 0.2, "longest", 3486, "toy car, model car"),
    ("motorcycle", 0.2, "longest", 337, "toy motorcycle, model motorbike"),
    ("train", 0.3, "longest", 389, "toy train, model train"),
    ("vessel", 0.2, "longest", 1935, "toy boat, model ship"),
    ("rocket", 0.3, "longest", 85, "toy rocket, model rocket"),
    ("tower", 0.2, "longest", 133, "toy tower, model tower"),
    ("pistol", 0.2, "longest", 307, "pistol, handgun"),
    ("rifle", 0.4, "longest", 2373, "rifle, toy rifle"),
    ("legos", 0.3, "width", 10, "lego set, lego model"),
    ("action figures", 0.1, "width", 17, "action figure, figurine"),
    ("stuffed toys", 0.2, "width", 3, "stuffed toy, plush toy"),
    ("board games", 0.2, "width", 17, "board game"),
    ("ashcan", 0.4, "width", 343, "trash can, bin"),
    ("bag", 0.4, "width", 111, "bag"),
    ("basket", 0.4, "width", 113, "basket"),
    ("bottle", 0.1, "width", 498, "bottle"),
    ("bowl", 0.2, "width", 186, "bowl"),
    ("can", 0.1, "width", 108, "can, tin"),
    ("mug", 0.1, "width", 214, "mug, cup"),
    ("pot", 0.2, "width", 601, "flower pot, planter"),
    ("jar", 0.2, "width", 596, "jar"),
    ("consumer goods", 0.2, "width", 238, "box, carton"),
    ("media cases", 0.2, "width", 21, "disc case, media case"),
    ("remote control", 0.2, "longest", 66, "remote control, remote"),
    ("camera", 0.2, "width", 113, "camera"),
    ("cellular telephone", 0.16, "longest", 831, "mobile phone, cell phone"),
    ("telephone", 0.16, "longest", 1088, "telephone, desk phone"),
    ("earphone", 0.2, "width", 73, "headset, pair of headphones"),
    ("computer keyboard", 0.4, "width", 65, "keyboard, computer keyboard"),
    ("display", 0.4, "width", 1093, "monitor, display"),
    ("laptop", 0.4, "width", 460, "laptop, laptop computer"),
    ("loudspeaker", 0.3, "width", 1597, "speaker, loudspeaker"),
    ("microphone", 0.3, "longest", 67, "microphone"),
    ("microwave", 0.5, "width", 152, "microwave, microwave oven"),
    ("printer", 0.4, "width", 166, "printer"),
    ("dishwasher", 0.5, "width", 92, "dishwasher"),
    ("guitar", 1.0, "longest", 797, "guitar"),
    ("helmet", 0.3, "width", 162, "helmet"),
    ("cap", 0.2, "width", 56, "cap, hat"),
    ("clock", 0.3, "width", 650, "clock"),
    ("chair", 0.4, "width", 6718, "chair"),
    ("knife", 0.3, "longest", 424, "knife"),
    ("pillow", 0.4, "width", 96, "pillow, cushion"),
    ("skateboard", 0.6, "longest", 152, "skateboard"),
    ("shoe", 0.3, "longest", 254, "shoe"),
]

CATEGORIES: dict[str, Category] = {
    name: Category(name, is_base, size, measure, models, tuple(nouns.split(", ")))
    for is_base, rows in ((True, _BASES), (False, _PLACING))
    for name, size, measure, models, nouns in rows
}

# Never in a training scene. The release does not name its own, so these are ours, and they are constants.
NOVEL_CATEGORIES = ("camera", "helmet", "rocket", "skateboard")
