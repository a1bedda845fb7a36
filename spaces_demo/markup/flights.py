"""A flight as it happens: the view, the map and the filmstrip."""

import math

from markupsafe import Markup

from datasets_etcap.simulator import MAX_VIEWS, Scene
from datasets_etcap.simulator.episode import Episode
from explore_and_tell.drawing.map import draw_map, reach_of
from explore_and_tell.wording import action_in_words
from spaces_demo.markup.elements import card, picture, tag

MAP_SIZE = 384


def view_card(episode: Episode, title: str) -> Markup:
    views = len(episode.pictures)
    shown = picture(episode.pictures[-1], f"The camera's view {views}")
    return card("view", title, shown, aside=f"view {views} ({MAX_VIEWS} at most)")


def map_card(scene: Scene, episode: Episode) -> Markup:
    return card("map", "From above", overhead(scene, episode), aside="hidden from the agent")


def overhead(scene: Scene, episode: Episode, reach: float | None = None) -> Markup:
    # In whole metres, so that the scale seldom changes in flight.
    reach = math.ceil((reach or reach_of(scene, episode.poses)) - 0.5) + 0.5
    x, y, z, heading, _ = episode.poses[-1]
    alt = f"Map of the path. The camera is at x {x:.1f}, y {y:.1f}, height {z:.1f} m, heading {heading:.0f}°"
    return picture(draw_map(scene, episode.poses, MAP_SIZE, reach), alt)


def filmstrip(episode: Episode, pilots: list[str] | None = None) -> Markup:
    """Each view over the action that led to it, and who took that action if `pilots` says."""
    frames = []
    for view, seen in enumerate(episode.pictures):
        lines = [tag("span", words) for words in _how_reached(episode, view)]
        if episode.stopped and view == len(episode.pictures) - 1:
            lines.append(tag("b", "then stop"))
        label = f"{view + 1} · {pilots[view - 1]}" if pilots and view else str(view + 1)
        frames.append(tag("li.frame", picture(seen, f"View {view + 1}"), tag("i", label), *lines))
    unused = [tag("li.unused", aria_hidden="true")] * (MAX_VIEWS - len(frames))
    return tag("ol.filmstrip", *frames, *unused, aria_label="The views so far, and the action before each")


def last_move(episode: Episode) -> str:
    return ", ".join(_how_reached(episode, len(episode.poses) - 1)).capitalize()


def _how_reached(episode: Episode, view: int) -> list[str]:
    if view == 0:
        return ["start"]
    action, before, after = episode.actions[view - 1], *episode.poses[view - 1 : view + 1]
    stayed = any(round(metres, 1) for metres in action[:3]) and before.position == after.position
    return action_in_words(action).split(", ") + ["(stayed in its cell)"] * stayed
