import json
import math
import sys
from dataclasses import replace

import numpy as np
import pytest

from datasets_etcap.dataset import read_scenes
from datasets_etcap.simulator import STOP, Pose, begin_flights
from datasets_etcap.worlds import ROOMS
from explore_and_tell import Navigator, Observation, fly, run_episodes
from explore_and_tell.agents.baselines import PlannerNavigator
from explore_and_tell.agents.odometry import reckon
from explore_and_tell.resources import ROOMS_DATA
from modeling_cabot import CabotRoomsConfig, RoomMemory

pytestmark = pytest.mark.filterwarnings("ignore::etcap_metrics.SmallCorpusWarning")

RUN = ("evaluate", "--world", "rooms", "--split", "validation", "--limit", 2)
AGENT = """
from explore_and_tell import Captioner, Navigator

class Turner(Navigator, Captioner):
    def __init__(self, depth=False):
        self.sensors = ("depth",) if depth else ()

    def select_actions(self, observations):
        return [(0, 0, 0, 90 * (len(each.pictures) < 2), 0) for each in observations]

    def describe(self, episodes):
        raise AssertionError

    def describe_flights(self, flights):
        return [f"{each.odometry[-1].heading} {len(each.depths)}" for each in flights]
"""


def straight_lines(steps, noise):
    """Where 1,000 flights of a metre a step, each from another start, believe that they end."""
    ends = [reckon([Pose(x, y, 1, 0, -20) for x in range(steps + 1)], noise)[-1] for y in range(1000)]
    return np.array(ends)


def test_errors_of_place_add_up_as_a_random_walk():
    ends = straight_lines(16, (0.02, 0))
    assert ends.mean(axis=0) == pytest.approx([16, 0, 0, 0, -20], abs=0.01)
    assert ends.std(axis=0) == pytest.approx([0.08, 0.08, 0.08, 0, 0], rel=0.08)


def test_errors_of_heading_add_up_and_bend_the_path():
    ends = straight_lines(9, (0, 1))
    assert ((ends[:, 3] + 180) % 360).std() == pytest.approx(3, rel=0.08)
    # The error of each turn swings every later metre aside.
    assert ends[:, 1].std() == pytest.approx(math.radians(1) * math.hypot(*range(9)), rel=0.08)


def test_a_vanishing_noise_leaves_any_path_exact():
    poses = [Pose(*row) for row in np.random.default_rng(0).uniform(1, [9, 9, 2, 359, 80], (30, 5))]
    assert np.allclose(reckon(poses, (1e-9, 1e-9)), reckon(poses), atol=1e-4)


def test_an_episode_drifts_alike_in_any_batch_and_its_past_never_changes():
    class Spy(Navigator):
        def reset(self):
            self.seen = []

        def select_actions(self, observations):
            self.seen.append(observations[-1])
            return [(0.4, 0, 0, 30, 0) if len(self.seen) < 4 else STOP] * len(observations)

    rooms = [
        ROOMS.task(each.scene, each.trajectories[0].poses[0])
        for each in read_scenes(ROOMS_DATA, "validation")[:2]
    ]
    noisy, alone, together = [replace(task, odometry_noise=(0.02, 1)) for task in rooms], Spy(), Spy()
    run_episodes(noisy, together, size=8)
    (episode,) = run_episodes(noisy[1:], alone, size=8)
    last = alone.seen[-1]
    assert last.odometry == together.seen[-1].odometry != reckon(episode.poses)
    assert [last.first(views).odometry for views in range(1, 5)] == [each.odometry for each in alone.seen]


def test_evaluate_gives_noise_and_an_instances_depth_and_records_both(cabot_json, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "turner.py").write_text(AGENT)
    agent = ("--agent", f"{tmp_path}/turner.py:Turner", "--agent-arg", "depth=true")
    run = cabot_json(*RUN, *agent, "--odometry-noise", "0.02,1", "--out", tmp_path)["provenance"]
    assert (run["odometry_noise"], run["sensors"]) == ([0.02, 1], ["odometry", "depth"])
    for row in map(json.loads, (tmp_path / "episodes.jsonl").read_text().splitlines()):
        heading, depths = map(float, row["prediction"].split())
        assert 0 < abs(heading - 90) < 4 and depths == 2
        assert (row["poses"][1][3] - row["poses"][0][3]) % 360 == pytest.approx(90)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("explore", "--odometry-noise", "0.02,1"), "has no odometry"),
        ((*RUN, "--odometry-noise", "2,1"), "0 to 1 metres"),
        ((*RUN, "--odometry-noise", "nan,1"), "0 to 1 metres"),
        ((*RUN, "--odometry-noise", "0.02"), "such as 0.02,1"),
    ],
)
def test_noise_that_cannot_be_meant_is_refused(cabot_error, arguments, cause):
    assert cause in cabot_error(*arguments)


@pytest.mark.parametrize("room", [3, 8, 38])
def test_what_was_first_taken_for_drift_is_put_back_when_odometry_proves_exact(room):
    """In these rooms an early view has a low top that passes for the floor, or furniture for a wall."""
    record = read_scenes(ROOMS_DATA, "validation")[room]
    task = ROOMS.task(record.scene, record.trajectories[0].poses[0], asked=["depth"])
    (flight,) = begin_flights([task])
    for _ in fly([flight], PlannerNavigator()):
        pass
    seen = Observation.of(0, task, flight.episode, ["depth"])
    memory = RoomMemory(CabotRoomsConfig(), lambda _: [])
    for picture, odometry, depth in zip(seen.pictures, seen.odometry, seen.depths, strict=True):
        memory.add(picture, odometry, depth=depth)
    true = np.add(np.array(seen.odometry)[:, :3], (0, 0, task.start.z))
    assert np.allclose([pose[:3] for pose in memory.poses], true, atol=0.01)
