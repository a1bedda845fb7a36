import socket

import evaluate
import numpy as np
import pytest

from etcap_metrics import JAVA_FREE_METRICS, ScoreInputError, caption_scores, navigation_scores

pytestmark = pytest.mark.filterwarnings("ignore::etcap_metrics.SmallCorpusWarning")

CAPTIONS = {
    "predictions": ["A red mug\non a table.", "", "A guitar."],
    "references": [["A red mug is on the table.", "A mug."], "A bed.", ["A guitar by the piano."]],
}
VIEWS = {"predicted_views": [3, 1, 2], "oracle_views": [2, 4, 2]}
EPISODES = {
    "positions": [[[4, 0, 2], [3, 0, 2], [2, 1, 1]], [[1, 1, 1]], [[0, 3, 1], [0, 2, 1]]],
    "areas": [[{}, {"table": 50}, {"table": 300, "mug": 5}], [{"bed": 4}], [{}, {"guitar": 8}]],
    "good_positions": [[[2, 1, 1]], [[2, 2, 2]], [[0, 1, 1]]],
    "good_areas": [[{"table": 100, "mug": 10}], [{"bed": 8}], [{"guitar": 8, "piano": 1}]],
    "oracle_views": VIEWS["oracle_views"],
}


@pytest.fixture
def load(repo_root, tmp_path, monkeypatch):
    def refuse(*arguments):
        pytest.fail("the module reached for the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return lambda name, *config: evaluate.load(
        str(repo_root / "metrics" / name), *config, cache_dir=str(tmp_path)
    )


def rows_of(columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def part(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


def numbers(result):
    return {name: value for name, value in result.items() if isinstance(value, float)}


def test_batches_score_as_one_call_with_or_without_view_counts(load):
    metric = load("embodied_caption")
    for columns in (CAPTIONS | VIEWS, CAPTIONS):
        expected = caption_scores(**columns, metrics=JAVA_FREE_METRICS)
        assert numbers(metric.compute(**columns, metrics=JAVA_FREE_METRICS)) == expected.scores
        metric.add_batch(**part(columns, slice(2)))
        last = rows_of(columns)[2]
        metric.add(prediction=last.pop("predictions"), reference=last.pop("references"), **last)
        result = metric.compute(metrics=JAVA_FREE_METRICS, per_sample=True)
        assert (numbers(result), result["samples"]) == (expected.scores, expected.samples)
        assert result["skipped"] == expected.skipped


def test_a_refused_batch_names_its_row_among_all_and_loses_nothing(load):
    metric = load("embodied_caption")
    metric.add_batch(**CAPTIONS)
    for batch, message in [
        ({"predictions": ["a", "b"], "references": [["a"], []]}, "row 5: has no references"),
        ({"predictions": ["a", "b"], "references": [["a"]]}, "row 5: is missing from references"),
        (CAPTIONS | VIEWS, "row 4: give oracle_views and predicted_views in every batch"),
        (CAPTIONS | {"views": [1, 2, 3]}, "unknown column views"),
    ]:
        with pytest.raises(ScoreInputError, match=message):
            metric.add_batch(**batch)
    with pytest.raises(ScoreInputError, match="unknown metric"):
        metric.compute(metrics="blue")
    with pytest.raises(FileNotFoundError):
        metric.compute(document_frequencies="no-such-file.json")
    assert numbers(metric.compute(metrics="bleu")) == caption_scores(**CAPTIONS, metrics="bleu").scores
    with pytest.raises(ScoreInputError, match="no rows"):
        metric.compute()


def test_navigation_batches_keep_their_pictures(load):
    def encoder(pictures):
        return np.array([np.asarray(picture).ravel() for picture in pictures])

    rng = np.random.default_rng(0)
    columns = EPISODES | {
        f"{kind}images": [
            rng.integers(256, size=(len(views), 4, 4, 3), dtype="u1")
            for views in EPISODES[f"{kind}positions"]
        ]
        for kind in ("", "good_")
    }
    metric = load("embodied_navigation")
    metric.add_batch(**part(columns, slice(1)))
    metric.add_batch(**part(columns, slice(1, 3)))
    result = metric.compute(encoder=encoder)
    assert numbers(result) == navigation_scores(rows_of(columns), encoder=encoder).scores
    assert result["notes"] == {"is_encoder": "encoder"}


def test_navigation_error_needs_no_areas(load):
    columns = {name: column for name, column in EPISODES.items() if "areas" not in name}
    result = load("embodied_navigation").compute(**columns)
    assert result["ne"] == pytest.approx((1.5 + 3 + 1) / 3)
    assert "needs areas" in result["skipped"]["ss"]


def test_the_modules_combine(load):
    expected = caption_scores(**CAPTIONS, **VIEWS, metrics=JAVA_FREE_METRICS).scores
    expected |= navigation_scores(rows_of(EPISODES)).scores
    columns = CAPTIONS | VIEWS | EPISODES
    options = {"metrics": JAVA_FREE_METRICS}
    combined = evaluate.combine([load("embodied_caption", "full"), load("embodied_navigation")])
    assert numbers(combined.compute(**columns, **options)) == expected
    combined.add_batch(**part(columns, slice(1)))
    combined.add_batch(**part(columns, slice(1, 3)))
    assert numbers(combined.compute(**options)) == expected
