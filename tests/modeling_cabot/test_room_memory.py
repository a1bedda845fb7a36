"""The rooms agent's memory, choices and words, with the simulator's own truth in place of its networks."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from datasets_etcap.annotation import vocabulary
from datasets_etcap.simulator import Pose, camera_axes, project
from datasets_etcap.simulator.camera import ROOM_FOCAL_LENGTH
from etcap_metrics import ground
from modeling_cabot import CabotRooms, CabotRoomsConfig, RememberedObject, RoomMemory
from modeling_cabot.room_explorer import best_move, next_action
from modeling_cabot.room_geometry import grid_rays, level_rays, ray_frames
from modeling_cabot.room_map import cells_of
from modeling_cabot.room_memory import Glimpse, Layout
from modeling_cabot.room_perception import FLOOR, WALL, Places, offsets_of
from modeling_cabot.room_writing import write_paragraph

LABELS = {
    "categories": ["mug", "bowl", "table", "object"],
    "colours": ["red", "blue"],
    "attributes": ["on floor", "under base", "on base", "in base"],
    "furniture": ["table"],
}
CONFIG = CabotRoomsConfig(**LABELS)
SURE = np.log(np.eye(4) * 0.96 + 0.01)


class Yard:
    """A walled square around the start, seen without error unless `noise` is given."""

    def __init__(self, things=(), reach=3.0, noise=0.0, config=CONFIG):
        self.things, self.reach, self.noise, self.rng = things, reach, noise, np.random.default_rng(0)
        self.memory = RoomMemory(config, lambda glimpse, elevation, height: glimpse.features)

    def look(self, x, y, heading, elevation=-22.0, z=0.0, action=None, names=None, guessed_height=None):
        height = 1.3 + z
        turn = np.exp(1j * math.radians(heading))
        rays = grid_rays(32, torch.tensor([float(elevation)]), 79)[0].double().numpy()
        level = (rays[..., 0] + 1j * rays[..., 1]) * turn
        to_wall = np.minimum(
            *((self.reach - np.sign(d) * at) / np.abs(d) for d, at in ((level.real, x), (level.imag, y)))
        )
        to_floor = height / (-rays[..., 2]).clip(1e-6)
        seen = []
        for place, category, colour in self.things:
            ahead = (complex(*place[:2]) - complex(x, y)) / turn
            if abs(np.angle(ahead)) < 0.6:
                seen.append(((ahead.real, ahead.imag, place[2] - height), category, colour))
        centres = np.reshape([each[0] for each in seen], (-1, 3))
        distances = np.linalg.norm(centres, axis=1, keepdims=True)
        layout = Layout(
            rays * np.minimum(to_wall, to_floor)[..., None],
            np.full((32, 32), 0.03),
            np.where(to_wall < to_floor, WALL, FLOOR),
            centres * (1 + self.noise * self.rng.normal(size=distances.shape)),
            ray_frames(torch.tensor(centres)).numpy(),
            distances * (0.06, 0.01, 0.01),
            np.full((len(seen), 2), math.log(0.06)),
        )
        looks = (
            np.full(len(seen), 0.9),
            SURE[[each[1] for each in seen]] if names is None else np.tile(np.log(names), (len(seen), 1)),
            np.eye(2)[[each[2] for each in seen]],
            np.tile([1.0, 0, 0, 0], (len(seen), 1)),
            np.eye(8)[[2 * each[1] + each[2] for each in seen]],
        )
        self.memory.add(
            Glimpse(layout, math.log(guessed_height or height), 0.1, None, None, *looks),
            (x, y, z, heading, elevation),
            action,
        )
        return self.memory


@given(st.floats(-80, 80), st.floats(0, 1), st.floats(0, 1))
def test_a_ray_leads_back_to_its_pixel_in_the_simulators_camera(elevation, x, y):
    ray = level_rays(torch.tensor([x, y]), torch.tensor(elevation), 79).numpy()
    pose = Pose(0, 0, 0, 0, elevation)
    assert project(ray, pose, 100, ROOM_FOCAL_LENGTH) == pytest.approx([100 * x, 100 * y, 1], abs=0.01)
    assert ray @ camera_axes(pose)[2] == pytest.approx(1, abs=1e-5)


@given(st.lists(st.floats(-0.5, 0.5), min_size=3, max_size=3))
def test_a_place_survives_its_offsets(shift):
    frames, centre = (
        ray_frames(torch.tensor([[2.0, 1.0, -1.0]])),
        torch.tensor([[2.0, 1.0, -1.0]]) + torch.tensor(shift),
    )
    assert torch.allclose(Places(frames, offsets_of(centre, frames), None, None).centres, centre, atol=1e-5)


def test_a_mug_seen_from_three_sides_is_one_mug_and_is_placed():
    yard = Yard([((2.0, 0.0, 0.1), 0, 0)], noise=0.06)
    for pose in ((0, 0, 0), (2, -1.5, 90), (1, 1, -45)):
        memory = yard.look(*pose)
    (mug,) = memory.objects()
    assert (mug.category, mug.colour, mug.views) == ("mug", "red", (0, 1, 2))
    assert math.dist(mug.place, (2.0, 0.0, 0.1)) < 0.05


@pytest.mark.parametrize(
    "other", [(2.0, 0.25, 0.1), (-2.0, 0.0, 0.1)], ids=["side by side", "never in one view"]
)
def test_two_alike_are_two(other):
    yard = Yard([((2.0, 0.0, 0.1), 0, 0), (other, 0, 0)], noise=0.03)
    for pose in ((0, 0, 0), (0, 0, 180), (0.8, 0, 10), (-0.8, 0, 170)):
        memory = yard.look(*pose)
    assert [item.category for item in memory.objects()] == ["mug", "mug"]
    assert "a red mug and another red mug" in write_paragraph(memory.objects(), CONFIG)


@pytest.mark.parametrize(("heading", "kept"), [(0, 0), (180, 1)], ids=["facing it", "facing away"])
def test_what_closer_views_should_show_and_do_not_is_forgotten(heading, kept):
    yard = Yard([((2.0, 0.0, 0.1), 0, 0)])
    assert len(yard.look(0, 0, 0).objects()) == 1
    yard.things = ()
    for _ in range(39):
        memory = yard.look(1.2, 0, heading, -55)
    assert len(memory.objects()) == kept


def test_it_maps_the_walls_where_they_are():
    plan = Yard().look(0, 0, 0).map
    assert (
        plan.is_wall[cells_of(3.0 + 0j)]
        and plan.is_known[cells_of(2.0 + 0j)]
        and not plan.is_wall[cells_of(2.4 + 0j)]
    )
    assert not plan.is_known[cells_of(-1.0 + 0j)] and not plan.is_known[cells_of(4.0 + 0j)]


def test_a_climb_that_falls_short_tells_the_height_against_a_wrong_first_guess():
    yard = Yard()
    assert yard.look(0, 0, 0, guessed_height=0.95).start_height == 0.9
    assert yard.look(1.2, 0, 0, z=0.8, action=(1.2, 0, 1.6, 0, 0), guessed_height=1.9).start_height == 1.3


def fly(yard, views=40, **options):
    x = y = z = heading = 0.0
    memory = yard.look(x, y, heading, **options)
    while len(memory.poses) < views and any(action := next_action(memory)):
        arrival = complex(x, y) + complex(*action[:2]) * np.exp(1j * math.radians(heading))
        (x, y), heading = (
            np.clip([arrival.real, arrival.imag], 0.35 - yard.reach, yard.reach - 0.35),
            heading + action[3],
        )
        z = min(z + action[2], 0.8)  # the highest level
        yard.look(x, y, heading, z=z, action=action, **options)
    return memory


def test_it_looks_all_round_and_stops_sooner_in_a_smaller_room():
    small, large = (fly(Yard(reach=reach)) for reach in (2.0, 5.0))
    assert 4 <= len(small.poses) < len(large.poses) < 40
    assert all(large.map.is_known[cells_of(complex(x, y))] for x in (-3.5, 0, 3.5) for y in (-3.5, 0, 3.5))


def test_what_its_map_promises_counts_for_less_after_twenty_views_and_more_before(monkeypatch):
    def worth(memory, disillusion):
        monkeypatch.setattr(memory.config, "disillusion", disillusion)
        return best_move(memory)[1]

    yard = Yard(reach=5.0)
    for share in (4, 1, 4 / 9, 1 / 4):  # (20 / views) ** 2
        for _ in range(10):
            memory = yard.look(0, 0, 0)
        assert worth(memory, 2) == pytest.approx(share * worth(memory, 0)) and worth(memory, 0) > 0


def test_it_moves_closer_to_what_it_cannot_name():
    def nearest_looks(names):
        for place in (4 + 1j, 3 - 1.5j, 3.5 + 0j, 4.2 - 2j, 2.8 + 1.2j, 4.5 + 2.2j):
            yard = Yard([((place.real, place.imag, 0.1), 0, 0)], reach=5.0)
            poses = fly(yard, views=12, names=names).poses
            ahead = [(place - complex(x, y)) / np.exp(1j * math.radians(turn)) for x, y, _, turn, _ in poses]
            yield min(abs(each) for each in ahead if abs(np.angle(each)) < 0.6)

    assert max(nearest_looks(names=[0.3, 0.3, 0.01, 0.39])) < 1.5
    assert np.median(list(nearest_looks(names=None))) > 2.5  # what it is sure of, it passes by


def test_the_paragraph_goes_by_furniture_and_says_what_is_remembered():
    def thing(category, colour, x, rests):
        return RememberedObject(category, colour, 0.9, (x, 0, 0.5), 0.5, rests, category == "table", (0,))

    objects = [
        thing("mug", "red", 4.1, "on base"),
        thing("table", "blue", 0, "on floor"),
        thing("table", "blue", 4, "on floor"),
    ]
    objects += [
        thing("bowl", "red", 0.2, "under base"),
        thing("bowl", "blue", 2, "on floor"),
        thing("mug", "red", 3.9, "in base"),
    ]
    paragraph = write_paragraph(objects, CONFIG)
    assert paragraph == (
        "There is a blue table. Under the table there is a red bowl. There is another blue table. "
        "On the table there is a red mug and another red mug. On the floor there is a blue bowl."
    )
    facts = {
        "objects": [{"category": item.category, "colour": item.colour} for item in objects],
        "relations": [[0, "on", 2], [5, "on", 2], [3, "under", 1], [4, "on", -1]],
    }
    mentions, statements = ground(paragraph, facts, vocabulary())
    assert sorted(each.matched for each in mentions) == list(range(6))
    assert [each.holds for each in statements] == [True] * 4


def test_bad_input_is_refused_in_words():
    model = CabotRooms(
        CabotRoomsConfig(**LABELS, finder_widths=[8] * 4, crop_widths=[8] * 4, survey_width=8)
    ).eval()
    memory, picture = model.new_memory(), np.zeros((64, 64, 3), np.uint8)
    assert model.describe(memory) == "There is nothing in view."
    with pytest.raises(ValueError, match="memory is empty"):
        model.choose_action(memory)
    with pytest.raises(ValueError, match="five finite numbers"):
        model.remember(memory, picture, (0, 0, math.nan, 0, 0))
    with pytest.raises(ValueError, match="are square"):
        model.remember(memory, picture[:32], (0, 0, 0, 0, 0))
    model.remember(memory, picture, (500, -500, 0, 0, 0))  # far off its map
    assert np.isfinite(model.choose_action(memory)).all()
