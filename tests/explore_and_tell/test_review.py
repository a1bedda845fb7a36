"""What the review makes of joined sightings, the tour that is written of them, and the search among them."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from PIL import Image

from explore_and_tell.footage.reading import ChosenView
from modeling_cabot import CabotRoomsConfig, Camera, DescribedObject, RoomMemory, Sighting, searching
from modeling_cabot.everyday_names import FURNITURE
from modeling_cabot.memory_poses import Stance
from modeling_cabot.objects import Footprint
from modeling_cabot.public_finder import things_to_seek
from modeling_cabot.quick_finder import QuickFinder
from modeling_cabot.writing import NOTHING_NAMED, write_paragraph

from .true_accounts import scripted_account

MIDDLE, GREY = (0.3, 0.3, 0.7, 0.7), (120, 120, 120)


def facing_a_wall(sideways, colour=GREY, standing_out=0.0):
    """The wall is 2 m ahead, where the picture spans 2 m. The picture's middle may stand out from it."""
    depth = np.full((100, 100), 2.0)
    depth[30:70, 40:60] -= standing_out
    picture = Image.new("RGB", (100, 100), (200, 200, 200))
    picture.paste(colour, (30, 30, 70, 70))
    return ChosenView(
        picture, "", None, Stance(0, sideways, 1, 0, 0).pose(), depth, Camera(100, 100, 50, 50), True
    )


def named(account):
    return sorted(item.category for item in account.objects)


@pytest.mark.parametrize(("standing_out", "expected"), [(0.0, []), (0.4, ["person"])])
def test_a_flat_person_is_no_person(standing_out, expected):
    views = [facing_a_wall(0.02 * step, standing_out=standing_out) for step in range(3)]
    assert named(scripted_account(views, [[Sighting(MIDDLE, "person", 0.9)]] * 3)) == expected


def test_without_depth_a_person_within_a_poster_is_no_person():
    views = [ChosenView(facing_a_wall(0).picture, "")] * 4
    person = Sighting(MIDDLE, "person", 0.9)
    for poster, expected in (
        ((0.2, 0.2, 0.8, 0.8), ["poster"]),
        ((0.0, 0.2, 0.4, 0.5), ["person", "poster"]),
    ):
        assert named(scripted_account(views, [[person, Sighting(poster, "poster", 0.7)]] * 4)) == expected


def test_an_object_is_named_from_its_best_view_after_joining():
    views = [facing_a_wall(0.02 * step, standing_out=0.3) for step in range(3)]
    found = [[Sighting(MIDDLE, "jar", 0.8, {"jar": 0.7, "kettle": 0.3})]] * 3
    (item,) = scripted_account(views, found, {(view, MIDDLE): "kettle" for view in range(3)}).objects
    assert (item.category, item.views) == ("kettle", (0, 1, 2))


RED, BLUE, BLOWN_OUT = (200, 20, 20), (20, 40, 200), (255, 255, 255)


@pytest.mark.parametrize(
    ("shown", "said"), [([RED] * 4, "red"), ([RED, RED, BLUE, BLUE], None), ([BLOWN_OUT] * 4, None)]
)
def test_a_colour_is_given_where_the_views_agree(shown, said):
    views = [facing_a_wall(0.01 * step, colour, 0.3) for step, colour in enumerate(shown)]
    (item,) = scripted_account(views, [[Sighting(MIDDLE, "vase", 0.9)]] * 4).objects
    assert item.colour == said


def test_an_object_that_is_seen_in_parts_gets_their_union():
    """A whiteboard spans y from -1.5 to 1.5, and no view shows more than 2 m of it."""
    steps = (1.2, 0.8, 0.4, 0.0, -0.4, -0.8, -1.2)
    views = [facing_a_wall(y) for y in steps]
    boxes = [(max(0.5 - (1.5 - y) / 2, 0), 0.3, min(0.5 + (1.5 + y) / 2, 1), 0.7) for y in steps]
    found = [[Sighting(box, "whiteboard", 0.9)] for box in boxes]
    (item,) = scripted_account(views, found).objects
    assert item.place == pytest.approx((2, 0, 1), abs=0.1) and item.size == pytest.approx((3, 0.8), abs=0.35)

    remaining = iter(found)
    memory = RoomMemory(CabotRoomsConfig(), lambda _: next(remaining))
    for view in views[:2]:  # which show it from -0.2 on
        memory.add(view.picture, view.pose, None, view.depth, view.camera)
    (item,) = memory.objects()
    assert item.place[1] == pytest.approx(0.65, abs=0.03)


def placed(category, place, sides, colour=None):
    footprint = Footprint(sides[0], sides[1], (1, 0, 0), True)
    boxes = {0: (0.0, 0.0, 1.0, 1.0)}
    return DescribedObject(
        category, colour, 0.9, boxes, 0, (), category in FURNITURE, place, sides[::2], footprint=footprint
    )


def test_the_tour_goes_area_by_area_and_groups_alike_things():
    seats = [(-0.5, 0.7), (0.5, 0.7), (-0.5, -0.7), (0.5, -0.7), (1.2, 0)]
    objects = [
        placed("cup", (0.2, 0, 0.8), (0.1, 0.1, 0.1), "red"),
        placed("door", (3, 3, 1), (0.9, 0.05, 2)),
        *(placed("chair", (*seat, 0.45), (0.45, 0.45, 0.9), "brown") for seat in seats),
        placed("box", (0, 0, 0.15), (0.4, 0.3, 0.3)),
        placed("table", (0, 0, 0.37), (1.8, 0.9, 0.74)),
        placed("lamp", (7.3, 0, 0.7), (0.3, 0.3, 1.4)),
        placed("picture", (6, 0.9, 1.4), (0.8, 0.02, 0.6)),
        placed("bed", (6, 0, 0.3), (2, 1.8, 0.6)),
    ]
    assert write_paragraph(objects) == (
        "In the sleeping area there is a bed. Above the bed there is a picture. Next to the bed there is a lamp. "
        "Farther on there is a table. On the table there is a red cup. Under the table there is a box. "
        "Five brown chairs stand around the table. The place has a door."
    )


KINDS = ("table", "chair", "cup", "bowl", "apple", "bed", "door", "rug", "fridge")
COUNTS = {
    "a": 1,
    "an": 1,
    "another": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "eight": 8,
}
triples = st.tuples(*[st.floats(0.05, 3)] * 3)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(KINDS), triples, triples), min_size=1, max_size=8))
def test_a_tour_introduces_every_object_once(things):
    paragraph = write_paragraph([placed(*each) for each in things]).lower()
    # "On another table" refers to one that was introduced before.
    paragraph = re.sub(r"(on|in|under|above|next to|around|at) another \w+", "", paragraph)
    for kind in KINDS:
        said = re.findall(rf"\b({'|'.join(COUNTS)}) (?:more )?{kind}s?\b", paragraph)
        assert sum(map(COUNTS.get, said)) == [each[0] for each in things].count(kind)


@pytest.mark.parametrize(
    "lacking", [(), ("depth",), ("depth", "is_metric"), ("depth", "is_metric", "pose", "camera")]
)
def test_views_that_show_nothing_give_an_empty_account(lacking):
    views = [facing_a_wall(0.1 * step)._replace(**dict.fromkeys(lacking)) for step in range(4)]
    account = scripted_account(views, [[]] * 4, {(0, MIDDLE): "cup"})
    assert (account.paragraph, account.objects, len(account.features)) == (NOTHING_NAMED, [], 0)


def test_a_search_finds_what_fits_and_else_nothing(monkeypatch):
    rng, axes = np.random.default_rng(0), {}

    def embedded(text):
        return axes.setdefault(text, rng.normal(size=512) / 512**0.5)

    axes["a photo of something to sit on."] = 0.6 * embedded("chair") + 0.8 * embedded("sitting")
    axes["a photo of a bathtub."] = axes["bathtub"] = 0.6 * embedded("sink") + 0.8 * embedded("bathing")
    axes["a photo of the mug."] = embedded("cup")
    axes["a photo of somewhere to sleep."] = 0.25 * embedded("bed") + 0.97 * embedded("sleeping")
    monkeypatch.setattr(
        searching, "embed_prompts", lambda _, prompts, device: torch.tensor(embedded(*prompts))
    )
    namer = SimpleNamespace(
        config=SimpleNamespace(image_text_model=""),
        device="cpu",
        embed_words=lambda words: torch.tensor(np.array([embedded(each) for each in words])),
    )
    categories = ["cup", "chair", "sink", "bed"]
    features = np.array([embedded(each) for each in ["cup", "chair", "sink", "a plain green block"]])
    for words, expected in {
        "something to sit on": [1],
        "the mug": [0],
        "somewhere to sleep": [3],  # little like "bed", but more than like any other name
        "a bathtub": [],
        "a comet": [],
    }.items():
        assert [row for row, _ in searching.search(namer, words, categories, features)] == expected


def test_the_quick_finder_adds_its_detectors_evidence_and_keeps_one_box_of_a_thing():
    class Skimming:
        def __init__(self, *found):
            self.found = found

        def knows(self, word):
            return True

        def skim(self, picture, words):
            scores = [[scores.get(word, 0.0) for word in words] for _, scores in self.found]
            return torch.tensor([box for box, _ in self.found]), torch.tensor(scores), torch.eye(len(scores))

    corner, part = (0.0, 0.0, 0.2, 0.2), (0.35, 0.35, 0.5, 0.5)
    open_one = Skimming(
        (MIDDLE, {"chair": 0.2}), (part, {"chair": 0.15}), (corner, {"zebra": 0.08, "cup": 0.01})
    )
    things, picture = things_to_seek({}), Image.new("RGB", (64, 48))
    (alone,) = QuickFinder(things, (open_one, None))(picture)
    (seconded,) = QuickFinder(things, (open_one, Skimming((MIDDLE, {"chair": 0.95}))))(picture)
    assert alone.name == seconded.name == "chair" and seconded.confidence > alone.confidence + 0.1
