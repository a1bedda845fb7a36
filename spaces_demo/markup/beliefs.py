"""The memory of CaBOT for rooms: its own map, and the objects that it has found."""

import numpy as np
from markupsafe import Markup

from datasets_etcap.annotation.vocabulary import nouns
from datasets_etcap.simulator import camera_axes
from datasets_etcap.simulator.camera import field_of_view
from modeling_cabot import RememberedObject
from spaces_demo.markup.elements import card, close_up, counted, picture, tag
from spaces_demo.voice import Report
from spaces_demo.witness import RoomBelief

_NEAREST = 0.1  # metres; a place may be judged to lie behind the camera


def belief_cards(belief: RoomBelief | None) -> list[Markup]:
    """None on the tabletop, whose agent keeps no map."""
    if belief is None:
        return []
    return [
        card("map.believed", "CaBOT's own map", believed_map(belief), aside="white is seen closely"),
        card("listed", "Found so far", found_list(belief), aside=counted(len(belief.objects), "object")),
    ]


def believed_map(belief: RoomBelief) -> Markup:
    return picture(belief.map, f"The walls, furniture and {len(belief.objects)} objects that it remembers")


def found_list(belief: RoomBelief) -> Markup:
    """What the last view showed for the first time stands out."""
    last = len(belief.cameras) - 1
    items = [
        tag(f"li.{'new' * (item.views[0] == last)}", _called(item), tag("small", f" {item.confidence:.0%}"))
        for item in belief.objects
    ]
    return tag("ul.remembered", *items) if items else tag("p.hint", "Nothing yet.")


def memory_card(title: str, report: Report, belief: RoomBelief) -> Markup:
    tiles = [
        tag(
            "li",
            _nearest_look(item, report, belief),
            tag("b", _called(item)),
            tag("small", f"{item.confidence:.0%} sure, in {counted(len(item.views), 'view')}"),
        )
        for item in belief.objects
    ]
    return card(
        "memory",
        title,
        tag("p.paragraph", report.paragraph),
        tag("h3", "Objects that it remembers", tag("small", "each where it believes it to be")),
        tag("ul.tiles", *tiles),
        aside="written from its memory",
    )


def _called(item: RememberedObject) -> str:
    return f"{item.colour} {nouns(item.category)[0]}"


def _nearest_look(item: RememberedObject, report: Report, belief: RoomBelief) -> Markup:
    offsets = {view: np.subtract(item.place, belief.cameras[view].position) for view in item.views}
    axes = {view: camera_axes(belief.cameras[view]) @ offset for view, offset in offsets.items()}
    # Near and in the middle, rather than nearest and cut by the picture's edge.
    view = min(axes, key=lambda view: abs(axes[view][2] - 3 * item.radius) + 2 * np.hypot(*axes[view][:2]))
    right, up, ahead = axes[view]
    width = 2 * max(ahead, _NEAREST) * np.tan(np.radians(field_of_view(report.known.scene.focal_length) / 2))
    middle, half = 0.5 + np.array([right, -up]) / width, 1.5 * item.radius / width
    return close_up(report.episode.pictures[view], (*(middle - half), *(middle + half)))
