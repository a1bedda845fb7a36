from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st

from etcap_metrics import Scores
from explore_and_tell import Settings, evaluate
from explore_and_tell.evaluation.intervals import estimate
from explore_and_tell.evaluation.predictions import Prediction, stop_at_best_view
from explore_and_tell.evaluation.selection import make_batches, select_episodes
from explore_and_tell.evaluation.worker import Outcome

trajectory_counts = st.lists(st.integers(0, 9), min_size=1, max_size=20)


@given(trajectory_counts, st.integers(1, 100))
def test_a_limit_is_shared_fairly_among_the_scenes(counts, limit):
    keys = select_episodes(counts, limit)
    assert len(set(keys)) == len(keys) == min(limit, sum(counts))
    assert all(key.trajectory < counts[key.scene] for key in keys)
    taken = Counter(key.scene for key in keys)
    most = max(taken.values(), default=0)
    assert all(taken[scene] >= min(count, most - 1) for scene, count in enumerate(counts))


def test_a_small_limit_spans_the_split():
    assert [key.scene for key in select_episodes([7] * 100, 4)] == [0, 25, 50, 75]


@given(trajectory_counts, st.integers(1, 12))
def test_batches_hold_every_episode_once_and_split_a_scene_only_if_they_must(counts, size):
    keys = select_episodes(counts)
    batches = make_batches(keys, size)
    assert [key for batch in batches for key in batch] == keys
    assert all(0 < len(batch) <= size for batch in batches)
    spread = Counter(scene for batch in batches for scene in {key.scene for key in batch})
    assert all(spread[scene] == -(-count // size) for scene, count in enumerate(counts))


@pytest.mark.parametrize("copies", [1, 6])
def test_the_interval_is_that_of_the_scenes_however_many_episodes_repeat_them(copies):
    values = np.random.default_rng(1).normal(3, 1, 200)
    scores = Scores()
    scores.add("ne", np.repeat(values, copies).tolist())
    scene_ids = np.repeat(np.arange(200), copies).astype(str)
    points, intervals = estimate(scores, ["ne"], scene_ids, np.ones((10, len(scene_ids))))
    half_width = 1.96 * values.std() / np.sqrt(200)
    assert points["ne"] == pytest.approx(values.mean())
    assert intervals["ne"] == pytest.approx(
        (values.mean() - half_width, values.mean() + half_width), abs=0.02
    )


def test_the_upper_bound_ends_at_the_first_best_paragraph(records):
    def flight(record, paragraphs):
        views = list(range(len(paragraphs)))
        return Prediction(record, 0, Outcome(views, views, views, paragraphs), record.captions)

    right, wrong = records[0].captions[0], records[1].captions[0]
    first, second = stop_at_best_view(
        [flight(records[0], [wrong, right, right, "A mug."]), flight(records[1], [wrong, right])]
    )
    assert first.outcome == Outcome([0, 1], [0], [0, 1], [wrong, right])
    assert second.outcome == Outcome([0], [], [0], [wrong])


def test_folders_may_be_given_as_text(repo_root, tmp_path):
    settings = Settings(
        "validation", str(repo_root / "etcap"), limit=2, navigator="still", captioner="reference"
    )
    assert evaluate(settings, str(tmp_path / "out"))["scores"]["views"] == 1
    assert (tmp_path / "out" / "report.json").is_file()
