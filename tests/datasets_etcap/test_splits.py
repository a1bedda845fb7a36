import numpy as np
import pytest
from hypothesis import given, strategies as st

from datasets_etcap.assets.categories import NOVEL_CATEGORIES
from datasets_etcap.assets.library import AssetLibrary
from datasets_etcap.assets.source import BuiltinSource
from datasets_etcap.dataset import SUBSETS, parse_split
from datasets_etcap.dataset.splits import draw_subset_assets, split_sizes
from datasets_etcap.errors import InputError


def test_ten_thousand_scenes_divide_as_in_the_papers_table_2():
    held_out = dict(zip(SUBSETS, (300, 300, 238), strict=True))
    expected = {
        (split, subset): size for split in ("validation", "test") for subset, size in held_out.items()
    }
    assert split_sizes(10_000) == {("train", "common"): 8324, **expected}
    assert split_sizes(838, "test") == {group: size for group, size in expected.items() if group[0] == "test"}


@given(st.integers(1, 30_000), st.sampled_from([None, "train", "validation", "test_novel_category"]))
def test_every_scene_goes_somewhere(scenes, only):
    sizes = split_sizes(scenes, only)
    assert sum(sizes.values()) == scenes and min(sizes.values()) > 0
    assert len({split for split, _ in sizes}) == (3 if only is None and scenes >= 3 else 1)


def test_split_names():
    assert parse_split("test") == ("test", None)
    assert parse_split("val_novel_instance") == ("validation", "novel_instance")
    for name in ("", "dev", "test_", "test_novel"):
        with pytest.raises(InputError, match="no split is named"):
            parse_split(name)
    with pytest.raises(InputError, match="holds nothing novel"):
        split_sizes(5, "train_novel_category")


@pytest.mark.parametrize("subset", SUBSETS)
def test_each_subset_holds_what_the_paper_defines(subset, monkeypatch):
    monkeypatch.setattr(BuiltinSource, "asset", lambda _, category, instance: (category, instance))
    library, rng = AssetLibrary(), np.random.default_rng(0)
    for _ in range(200):
        drawn = draw_subset_assets(subset, library, rng)
        novel = sum(category in NOVEL_CATEGORIES for category, _ in drawn)
        unseen = sum(number not in BuiltinSource().instances(category, "train") for category, number in drawn)
        if subset == "common":
            assert novel == unseen == 0
        elif subset == "novel_instance":
            assert novel == 0 and unseen > len(drawn) / 2
        else:
            assert novel >= 1
