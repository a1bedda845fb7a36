import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st

from datasets_etcap.annotation import vocabulary
from datasets_etcap.annotation.paragraphs import Thing, write_paragraphs
from datasets_etcap.annotation.vocabulary import nouns, plural, with_article
from datasets_etcap.assets.asset import Appearance, Part
from datasets_etcap.assets.categories import CATEGORIES

TABLE = Thing(0, "table", Appearance("brown", "wood"), 9000)


def on_the_table(*things, seeds=range(10)):
    things = [Thing(number, *thing, 500) for number, thing in enumerate(things, 1)]
    relations = [(0, "on", -1), *((thing.number, "on", 0) for thing in things)]
    drafts = [write_paragraphs([TABLE, *things], relations, np.random.default_rng(seed)) for seed in seeds]
    return [text for three in drafts for text in three]


def test_two_of_a_kind_are_counted_with_a_plural_verb():
    for text in on_the_table(("knife", Appearance("grey")), ("knife", Appearance("grey"))):
        assert "two grey knives" in text.lower()
        assert not re.search(r"(is|sits) two|knives (is|sits)", text)


def test_namesakes_are_told_apart_by_colour():
    handle = (Part("handle", "black"),)
    texts = on_the_table(("jar", Appearance("red", parts=handle)), ("jar", Appearance("blue", parts=handle)))
    assert all("red jar" in text and "blue jar" in text and "the jar" not in text.lower() for text in texts)
    assert any(re.search("The (red|blue) jar has a black handle", text) for text in texts)


def test_a_part_that_would_read_as_an_object_is_left_out():
    texts = on_the_table(
        ("laptop", Appearance("grey", parts=(Part("keyboard", "black"), Part("screen", "blue"))))
    )
    assert any("screen" in text for text in texts)
    assert not any("keyboard" in text for text in texts)


@given(
    things=st.lists(
        st.tuples(
            st.sampled_from(["mug", "earphone", "action figures", "scissors", "ice_axe"]),
            st.builds(Appearance, st.sampled_from(["orange", "red"]), st.sampled_from([None, "wood"])),
        ),
        max_size=6,
    ),
    seed=st.integers(0, 1000),
)
def test_any_scene_gets_three_different_well_formed_paragraphs(things, seed):
    texts = on_the_table(*things, seeds=[seed])
    assert len(set(texts)) == 3
    for text in texts:
        assert re.fullmatch(r"([A-Z][a-z, ]+[a-z]\.( |$))+", text)
        assert not re.search(r"\ba [aeiou]|\ban [^aeiou]|  |\bnone\b|\b(\w+) \1\b", text.lower())


@pytest.mark.parametrize(
    ("category", "one", "two"),
    [
        ("bus", "a toy bus", "toy buses"),
        ("action figures", "an action figure", "action figures"),
        ("consumer goods", "a box", "boxes"),
        ("scissors", "a pair of scissors", "pairs of scissors"),
        ("Utensil_Caddy", "a utensil caddy", "utensil caddies"),
        ("umbrella", "an umbrella", "umbrellas"),
        ("keys", "a set of keys", "sets of keys"),
    ],
)
def test_articles_and_plurals(category, one, two):
    noun = nouns(category)[0]
    assert (with_article(noun), plural(noun)) == (one, two)


def test_no_word_names_two_categories_or_two_colours():
    words = vocabulary(["scissors"])
    assert list(words["categories"]) == [*CATEGORIES, "scissors"]
    names = Counter(name for entry in words["categories"].values() for name in entry["names"])
    names.update(name for colour, synonyms in words["colours"].items() for name in [colour, *synonyms])
    assert [name for name, count in names.items() if count > 1] == []
