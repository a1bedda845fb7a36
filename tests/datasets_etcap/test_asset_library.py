import pickle
from collections import Counter

import numpy as np
import pytest

from datasets_etcap.assets import CATEGORIES, NOVEL_CATEGORIES, AssetLibrary
from datasets_etcap.assets.source import BuiltinSource
from datasets_etcap.errors import InputError


@pytest.fixture
def library(monkeypatch):
    """Gives (category, instance) in place of each asset, so that thousands of draws are quick."""
    monkeypatch.setattr(BuiltinSource, "asset", lambda _, category, instance: (category, instance))
    return AssetLibrary()


def test_categories_are_drawn_at_the_papers_frequencies(library):
    rng = np.random.default_rng(0)
    bases = Counter(library.draw_base(rng)[0] for _ in range(2000))
    placing = Counter(library.draw_placing(rng)[0] for _ in range(2000))
    assert bases["table"] / 2000 == pytest.approx(8436 / 17236, abs=0.03)
    assert set(bases) == {name for name, category in CATEGORIES.items() if category.is_base}
    assert not set(bases) & set(placing)
    # Chairs have 6,718 models and guitars 797, but placing objects are capped at 1,000.
    assert placing["chair"] < 2 * placing["guitar"]


def test_pools_share_no_instance_and_hold_no_novel_category(library):
    rng = np.random.default_rng(1)
    train, held_out = ({library.draw_placing(rng, p) for _ in range(800)} for p in ("train", "held_out"))
    assert max(instance for _, instance in train) < min(instance for _, instance in held_out)
    assert not {category for category, _ in train | held_out} & set(NOVEL_CATEGORIES)
    named = {library.draw_placing(rng, "held_out", NOVEL_CATEGORIES)[0] for _ in range(100)}
    assert named == set(NOVEL_CATEGORIES)


def test_the_pools_and_the_draws_of_a_seed_never_change(library):
    source = BuiltinSource()
    sizes = [len(source.instances(name, "train")) for name in ("table", "washer", "mug", "legos")]
    assert sizes == [734, 15, 84, 12]
    rng = np.random.default_rng(7)
    assert [library.draw_base(rng, "train"), library.draw_placing(rng, "held_out")] == [
        ("table", 502),
        ("printer", 948606),
    ]


def test_a_pickled_library_draws_and_restores_the_same_objects():
    library = AssetLibrary()
    record = library.draw_placing(np.random.default_rng(3)).to_record()
    copy = pickle.loads(pickle.dumps(library))
    assert copy.draw_placing(np.random.default_rng(3)).to_record() == record
    assert copy.restore(record).to_record() == record
    assert len(copy.placing_categories) == 47
    assert copy.credits() == []


def test_bad_requests_are_refused(library):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="pool must be one of train, held_out, any, not 'test'"):
        library.draw_base(rng, "test")
    with pytest.raises(InputError, match="unicorn"):
        library.draw_placing(rng, "any", ["unicorn"])
    with pytest.raises(InputError, match="not 'voxels'"):
        library.restore({"kind": "voxels"})
