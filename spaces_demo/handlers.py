"""What happens on each of the page's events. Each handler gives the new values of its outputs."""

import inspect
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import escape

from datasets_etcap.errors import InputError
from spaces_demo import uploads
from spaces_demo.markup.elements import counted
from spaces_demo.markup.insides import attention_card
from spaces_demo.markup.panels import cockpit_panel, logbook_panel, watch_panel
from spaces_demo.scenes import LAST_NUMBER, composed_scene
from spaces_demo.visit import Trip, Visit
from spaces_demo.visitors import Visitors

Handler = Callable[..., Any]


def for_visitor(handler: Handler, visitors: Visitors, pace: float, in_scene: bool) -> Handler:
    """Make `handler(visit, *values)` a function for Gradio. One that yields is streamed at `pace`.

    With `in_scene`, the first three values are the page's choice of scene and start. They come with every
    event, so that a visitor whose state was released is still in the scene that their page shows.
    """

    def begin(visit: Visit, values: tuple[Any, ...]) -> Any:
        if in_scene:
            visit.choose(*values[:3])
        return handler(visit, *values[3 * in_scene :])

    def answer(request: gr.Request, *values: Any) -> Any:
        visit = visitors.enter(request.session_hash)
        try:
            with visit.lock:
                return begin(visit, values)
        except InputError as error:
            return _refuse(error)

    def stream(request: gr.Request, *values: Any) -> Iterator[Any]:
        visit, due = visitors.enter(request.session_hash), 0.0
        try:
            with visit.lock:
                steps = begin(visit, values)
            while True:
                # Before the step and not after it, so that nothing is shown of a scene that has been left.
                time.sleep(max(due - time.monotonic(), 0))
                due = time.monotonic() + pace
                with visit.lock:
                    shown = next(steps, None)
                if shown is None:
                    return
                yield shown
        except InputError as error:
            yield _refuse(error)

    return stream if inspect.isgeneratorfunction(handler) else answer


def _refuse(error: InputError) -> Any:
    gr.Warning(str(escape(error)), title="That did not work")  # Gradio reads the message as HTML
    return gr.skip()


def random_number() -> int:
    return random.randint(0, LAST_NUMBER)


def show_scene(visit: Visit) -> tuple[str, ...]:
    return watch_panel(visit.watched, visit.crew.pilots), *_fly_tab(visit.flown)


def watch(visit: Visit, pilot: str) -> Iterator[str]:
    for trip in visit.watch(pilot):
        yield watch_panel(trip, visit.crew.pilots)


def steer(key: str, visit: Visit, stride: str, keep_aim: bool) -> tuple[str, str]:
    visit.steer(key, stride, keep_aim)
    return _fly_tab(visit.flown)


def hand_over(visit: Visit) -> Iterator[tuple[str, str]]:
    yield from map(_fly_tab, visit.hand_over())


def on_own_flight(act: Callable[[Visit], None], visit: Visit) -> tuple[str, str]:
    act(visit)
    return _fly_tab(visit.flown)


def look_inside(visit: Visit) -> tuple[str, str]:
    report = visit.latest_report()
    title = f"Why it wrote this, after {counted(len(report.episode.poses), 'view')}"
    attention = attention_card(title, visit.crew.explain(report), report.episode.pictures)
    return str(visit.save("scene.glb")), attention


def download(name: str, visit: Visit) -> str:
    return str(visit.save(name))


def keep_model(visit: Visit, path: str) -> Any:
    visit.uploaded_model = uploads.keep_model(Path(path), visit.folder)
    return gr.update(label=f"Drop in {visit.uploaded_model.name}", value=True, visible=True)


def compose(
    visit: Visit, base: str, placing: list[str], with_model: bool, category: str, start: object, lost: bool
) -> tuple[Any, ...]:
    if with_model and visit.uploaded_model is None:
        raise InputError("Upload your model again: it is forgotten when you are away for long.")
    own = uploads.model_asset(visit.uploaded_model, category) if with_model and visit.uploaded_model else None
    visit.use_own_scene(composed_scene(base, placing or (), own), start, lost)
    return None, gr.Tabs(selected="watch"), *show_scene(visit)


def caption(visit: Visit, paths: list[str] | None) -> str:
    if not paths:
        raise InputError("Choose at least one picture.")
    pictures = [visit.crew.as_seen(picture) for picture in uploads.read_pictures(paths)]
    title = f"From your {counted(len(pictures), 'picture')}, CaBOT writes"
    return attention_card(title, visit.crew.caption(pictures), pictures)


def _fly_tab(trip: Trip) -> tuple[str, str]:
    return cockpit_panel(trip), logbook_panel(trip)
