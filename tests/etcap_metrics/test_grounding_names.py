"""Everyday names, and users' own categories however they are spelled."""

import json
import unicodedata

import numpy as np
import pytest

from datasets_etcap.annotation.paragraphs import Thing, write_paragraphs
from datasets_etcap.annotation.vocabulary import nouns, plural, vocabulary, with_article
from datasets_etcap.assets.asset import Appearance, Part
from datasets_etcap.assets.categories import CATEGORIES
from etcap_metrics import ScoreInputError, ground, grounding_scores
from etcap_metrics.grounding.everyday import EVERYDAY_NAMES

HOUSEHOLD = """apple, axe, ball, banana, baseball bat, bell, binoculars, blender, book, bowling pin, bread, broccoli,
bucket, burger, cabbage, cake, candle holder, carrot, clamp, clothes hanger, coffee maker, comb, computer mouse, corn,
crate, croissant, crowbar, cupcake, cutting board, donut, dumbbell, eggplant, first aid kit, flashlight, fork,
frying pan, funnel, gift, glasses, grapes, hammer, hot dog, key, ladle, lamp, lantern, light bulb, magnifying glass,
mushroom, paddle, padlock, paintbrush, pear, pen, pencil, pepper, picture frame, pineapple, pitcher, pizza, plate,
pliers, plunger, pumpkin, puzzle cube, radio, rolling pin, sandwich, saucepan, saw, screwdriver, shovel, spatula, spoon,
stapler, stool, tablet, teapot, toaster, toilet paper, tomato, toolbox, toothbrush, traffic cone, trophy, watermelon,
whisk, wine glass, wrench""".replace("\n", " ").split(", ")
AWKWARD = [
    *["vase", "desk", "tv", "vases", "boats", "gun", "phone", "screen", "shelf", "coffee table", "teddy bear"],
    *["jar stand", "mug rest", "table lamp", "mug holder", "green bean", "plastic bag", "white board"],
    *["baker's rack", "cat\u2019s cradle", "kids' toys", "jack o'lantern", "don't panic button", "nuts & bolts"],
    *["3d printer", "7up", "2x4", "747", "2", "04099429", "no. 2 pencil", "mr. potato head", "1.5 l jug", "8 ball"],
    *["crème brûlée", "cafe\u0301 sign", "İbrik", "Straße", "чашка", "杯子", "कुर्सी", "Tape_Dispenser", "USB-C hub"],
    *["misc.", "toys (old)", "pots, pans", "cup and saucer", "c++", "a/b switch", "jack in the box", "???", "🙂"],
    *["orange", "red", "glass", "light", "wooden", "square", "plastic", "toy", "object", "model", "other", "handle"],
    *["it", "on", "no", "the", "one", "two", "stand", "set", "fly", "watch", "ring", "painting", "pair", "picture"],
    *["floor", "top", "edge", "scene", "side", "back", "quiz", "cactus", "smoothie", "ski", "dice", "chest of tools"],
]  # fmt: skip


def facts_of(*objects):
    pairs = [text.split(" ", 1) for text in objects]
    return {"objects": [{"category": name, "colour": colour} for colour, name in pairs], "relations": []}


def matches(paragraph, facts, words):
    return [each.matched for each in ground(paragraph, facts, words).mentions]


def written(category, seed):
    """Our writers' paragraphs on a table that bears three of a category, a jar and a mug, and their facts."""
    objects = [("table", "brown"), *[(category, colour) for colour in ("green", "green", "orange")]]
    objects += [("jar", "blue"), ("mug", "white")]
    parts = {"mug": (Part("handle", "black"),), "table": (Part("legs", "grey", True),)}
    things = [
        Thing(number, name, Appearance(colour, "plastic", parts.get(name, ())), 100, "stands")
        for number, (name, colour) in enumerate(objects)
    ]
    relations = [[0, "on", -1], *([number, "on", 0] for number in range(1, 6))]
    relations += [[a, near, b] for near in ("near", "next_to") for a, b in [(3, 4), (4, 3), (3, 5), (5, 3)]]
    described = [
        {"category": name, "colour": colour, "parts": [{"name": part.name} for part in parts.get(name, ())]}
        for name, colour in objects
    ]
    paragraphs = write_paragraphs(things, relations, np.random.default_rng(seed))
    return paragraphs, {"objects": described, "relations": relations}


@pytest.mark.parametrize("category", AWKWARD)
def test_references_are_true_whatever_a_category_is_called(category):
    words = vocabulary([category])
    for seed in range(4):
        paragraphs, facts = written(category, seed)
        for paragraph in paragraphs:
            mentions, statements = ground(paragraph, facts, words)
            assert {1, 2, 3} <= {each.matched for each in mentions}, paragraph
            assert all(each.matched is not None for each in mentions), paragraph
            assert all(each.holds for each in statements), paragraph


def sentences(category):
    for noun in nouns(category):
        one, other = with_article(f"red {noun}"), with_article(noun)
        yield f"There is {one} on the floor. The {noun} is near the wall.", 1
        yield f"{other} stands on the floor, next to a small object.", 1
        yield f"On the floor are two red {plural(noun)} and {other}.", 3


def test_each_of_many_categories_is_scored_as_itself():
    words = vocabulary(HOUSEHOLD)
    for category in words["categories"]:
        facts = facts_of(*[f"red {category}"] * 3)
        for paragraph, count in sentences(category):
            mentions = ground(paragraph, facts, words).mentions
            assert [each.matched for each in mentions] == list(range(count)), paragraph
            assert mentions[0].colour_right == ("red " in paragraph), paragraph


def test_each_is_one_wrong_object_where_the_vocabulary_lacks_it():
    words, facts = vocabulary(), facts_of(*(f"red {name}" for name in CATEGORIES if name != "chair"))
    for category in HOUSEHOLD:
        for paragraph, count in sentences(category):
            assert matches(paragraph, facts, words) == [None] * count, paragraph


def test_no_category_earns_anything_for_another():
    words = vocabulary(HOUSEHOLD)
    for category in words["categories"]:
        for paragraph, _ in sentences(category):
            mentions = ground(paragraph, facts_of("red bed"), words).mentions
            assert {each.category for each in mentions} == {category}, paragraph


@pytest.fixture(scope="module")
def stored(repo_root):
    return repo_root / "etcap" / "vocabulary.json"


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("gun", ["pistol", "rifle"], ["knife"]),
        ("handgun", ["pistol"], ["rifle"]),
        ("computer screen", ["display"], ["laptop"]),
        ("screen", ["display"], ["laptop"]),
        ("phone", ["telephone", "cellular telephone"], ["remote control"]),
        ("smartphone", ["cellular telephone"], ["telephone"]),
        ("shelf", ["bookshelf"], ["cabinet"]),
        ("trashcan", ["ashcan"], ["can", "basket"]),
        ("waste basket", ["ashcan"], ["basket"]),
        ("tennis shoe", ["shoe"], ["bag"]),
        ("teapot", [], ["pot", "mug", "jar"]),
        ("bucket", [], ["ashcan", "vessel", "pot"]),
    ],
)
def test_everyday_names_in_a_stored_vocabulary(stored, name, right, wrong):
    for category in right + wrong:
        expected = [0 if category in right else None]
        assert matches(f"A red {name}. The {name} is small.", facts_of(f"red {category}"), stored) == expected


def test_every_category_has_everyday_names_and_each_is_read(stored):
    for category, entry in json.loads(stored.read_text(encoding="utf-8"))["categories"].items():
        names = [name for noun in entry["names"] for name in EVERYDAY_NAMES.get(noun, ())]
        assert names, category
        for name in names:
            paragraph = f"A red {name} stands on the floor."
            assert matches(paragraph, facts_of(f"red {category}"), stored) == [0], paragraph


def test_a_shared_name_takes_the_object_that_is_left(stored):
    facts = facts_of("black pistol", "brown rifle")
    assert matches("A gun and a pistol.", facts, stored) == [1, 0]
    assert matches("A brown gun, a black gun and a third gun.", facts, stored) == [1, 0, None]
    assert matches("A rifle is here. The gun is long.", facts, stored) == [1]


def test_a_users_category_wins_its_name_in_a_vocabulary_stored_with_the_clash(stored):
    words = json.loads(stored.read_text(encoding="utf-8"))
    assert "vase" in words["categories"]["jar"]["names"]
    words["categories"] |= {name: {"names": [name], "small": True} for name in ("vase", "gun", "phone")}
    facts = facts_of("red jar", "red vase", "red pistol", "red telephone")
    assert matches("Two vases, a jar, a gun and a phone.", facts, words) == [1, None, 0, None, None]
    assert "vase" not in vocabulary(["vase"])["categories"]["jar"]["names"]


def test_a_name_that_two_categories_only_list_is_refused():
    categories = {name: {"names": [name, "pet"], "small": True} for name in ("cat", "dog")}
    with pytest.raises(ScoreInputError, match="'pet' names both 'cat' and 'dog'"):
        grounding_scores([""], [facts_of("red cat")], {"categories": categories, "colours": {"red": []}})


@pytest.mark.parametrize(
    ("category", "typed"),
    [
        ("crème brûlée", ["Creme Brulee", unicodedata.normalize("NFD", "crème brûlée")]),
        ("nut & bolt", ["nut and bolt", "nut&bolt"]),
        ("baker's rack", ["baker\u2019s rack", "baker ' s rack"]),
        ("usb c hub", ["USB-C hub"]),
        ("donut", ["doughnut"]),
        ("grapes", ["bunch of grapes"]),
    ],
)
def test_other_spellings_of_a_users_category(category, typed):
    for name in typed:
        assert matches(f"A red {name}.", facts_of(f"red {category}"), vocabulary([category])) == [0], name
