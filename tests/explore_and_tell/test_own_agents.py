"""Arguments for a user's agent, and what becomes of its failures."""

import json
import sys
from pathlib import Path

import pytest

from explore_and_tell import Settings
from explore_and_tell.agents.arguments import read_arguments

pytestmark = pytest.mark.filterwarnings("ignore::etcap_metrics.SmallCorpusWarning")

AGENT = """
import zlib
from explore_and_tell import AgentUnavailableError, Captioner, Navigator

class Moody(Navigator, Captioner):
    # It misbehaves in the flight whose first picture has the checksum `hates`.
    def __init__(self, steps, fault="none", hates=0, api_key=""):
        self.steps, self.fault, self.hates = int(steps), fault, hates

    def reset(self):
        self.calls = 0

    def act(self, each):
        if zlib.crc32(each.pictures[0].tobytes()) == self.hates and self.calls == 2:
            if self.fault == "raises":
                return 1 / 0
            if self.fault == "offline":
                raise AgentUnavailableError("my server is down")
            if self.fault == "malformed":
                return (1, 2)
        return (0, 0, 0, 5 * (self.calls <= self.steps), 0)

    def select_actions(self, observations):
        self.calls += 1
        if self.fault == "crowds" and len(observations) > 1:
            raise MemoryError
        return [self.act(each) for each in observations]

    def describe(self, episodes):
        sums = [zlib.crc32(pictures[0].tobytes()) for pictures in episodes]
        return [None if self.fault == "mute" and each == self.hates else f"{each}" for each in sums]
"""


@pytest.fixture
def command(tmp_path, monkeypatch, tiny_data):
    (tmp_path / "moody.py").write_text(AGENT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield ("evaluate", "--split", "test", "--data", tiny_data, "--limit", 3, "--agent", "moody:Moody")
    sys.modules.pop("moody", None)


def given(**arguments):
    return [part for key, value in arguments.items() for part in ("--agent-arg", f"{key}={value}")]


def rows_of(report):
    return [json.loads(line) for line in Path(report["out"], "episodes.jsonl").read_text().splitlines()]


def test_arguments_reach_the_constructor_and_the_provenance(command, cabot_json):
    one, three = (cabot_json(*command, *given(steps=steps, api_key="sk-made-up")) for steps in (1, 3))
    assert (one["scores"]["views"], three["scores"]["views"]) == (2, 4)
    assert three["provenance"]["agent_args"] == {"steps": 3, "api_key": "[hidden]"}
    assert cabot_json("compare", one["out"], three["out"])["settings"] == [{"agent_args.steps": [1, 3]}]
    assert not [path for path in Path("runs").rglob("*.*") if b"sk-made-up" in path.read_bytes()]


def test_values_are_json_unless_the_parameter_is_text():
    class Agent:
        def __init__(self, revision: str, label="", **rest):
            pass

    pairs = ["revision=1e5", "label=true", "a=3", "b=0.5", "c=False", "d=[1, 2]", "e=x=y", "top-k=NaN", "f="]
    expected = {"revision": "1e5", "label": "true", "a": 3, "b": 0.5, "c": False, "d": [1, 2], "e": "x=y"}
    assert read_arguments(pairs, Agent, "--agent-arg") == expected | {"top_k": "NaN", "f": ""}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "missing a required argument: 'steps'"),
        (given(steps=1, stpes=2), "'stpes'; it takes steps, fault"),
        (["--agent-arg", "steps"], "takes key=value"),
        (given(steps=1) * 2, "steps is given twice"),
        (given(steps="many"), "cannot be constructed: ValueError: invalid literal"),
        (
            given(steps=1, fault="crowds"),
            "and 2 more in one batch, at step 1: MemoryError (moody.py, line 26)",
        ),
    ],
)
def test_a_mistake_gets_one_line(command, cabot_error, options, message):
    assert message in cabot_error(*command, *options)


@pytest.mark.parametrize(
    ("fault", "views", "failure"),
    [
        ("raises", 2, "at step 2: ZeroDivisionError: division by zero (moody.py, line 16)"),
        ("malformed", 2, "at step 2: an action must be five finite numbers"),
        ("mute", 4, "in describing, after step 4: a paragraph must be text, not None"),
    ],
)
def test_a_failure_is_pinned_on_its_episode(command, cabot_json, cabot_error, fault, views, failure):
    first, second, third = rows_of(cabot_json(*command, *given(steps=3)))
    options = given(steps=3, fault=fault, hates=second["prediction"])
    line = cabot_error(*command, *options)
    assert f"failed in scene {second['scene_id']}, trajectory {second['trajectory_id']}, {failure}" in line

    report = cabot_json(*command, *options, "--keep-going")
    rows = rows_of(report)
    assert report["failed_episodes"] == 1 and [rows[0], rows[2]] == [first, third]
    assert rows[1]["failure"].startswith(failure)
    assert (rows[1]["prediction"], rows[1]["predicted_views"]) == ("", views)
    assert "Failed episodes: 1 of 3" in Path(report["out"], "report.md").read_text()
    shown = cabot_json("episodes", report["out"], "--by", "ss", "--limit", 1)["shown"]
    assert shown == [[second["scene_id"], second["trajectory_id"]]]
    assert cabot_json(*command, *options, "--keep-going", "--upper-bound")["failed_episodes"] == 1


def test_an_unavailable_agent_is_never_scored(command, cabot_json, cabot_error):
    hates = rows_of(cabot_json(*command, *given(steps=3)))[0]["prediction"]
    line = cabot_error(*command, *given(steps=3, fault="offline", hates=hates), "--keep-going")
    assert line == "cabot evaluate: my server is down"


@pytest.mark.parametrize(("has_gpu", "device"), [(False, "cpu"), (True, "cuda")])
def test_the_device_auto_is_recorded_as_what_it_chose(monkeypatch, has_gpu, device):
    monkeypatch.setattr("torch.cuda.is_available", lambda: has_gpu)
    assert Settings("test", device="auto").device == device
