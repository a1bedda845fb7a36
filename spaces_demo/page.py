"""The page's layout, and which handler answers which control."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gradio as gr

from datasets_etcap.annotation.vocabulary import nouns
from datasets_etcap.assets.categories import CATEGORIES, NOVEL_CATEGORIES
from datasets_etcap.simulator import MAX_VIEWS
from spaces_demo import handlers, uploads
from spaces_demo.crew import CABOT
from spaces_demo.markup.elements import joined, tag
from spaces_demo.scenes import MAX_PLACING
from spaces_demo.steering import KEYS, STRIDES
from spaces_demo.visit import Visit
from spaces_demo.visitors import Visitors

OPENING_CHOICE = (12, 1, False)  # the scene's number, the start's, and whether it is lost
DOWNLOADS = {"episode.gif": "GIF", "episode.json": "Episode", "scene.json": "Scene"}

_HEADER = joined(
    tag("h1", "Explore ", tag("em", "and"), " Tell"),
    tag("p", "An agent wakes up at a poor viewpoint. It ", tag("b", "flies to see better"), ", then ",
        tag("b", "describes the scene"), ". All of it runs live."),
)  # fmt: skip
_TRAINING_NOTE = (
    "The shipped checkpoint learnt from simulated scenes alone: one piece of furniture on a grey floor, a few "
    "simple generated objects on or around it, and generated paragraphs. It knows "
    f"{len(CATEGORIES) - len(NOVEL_CATEGORIES)} categories and has never seen a photograph or a real mesh, so "
    "expect fluent mistakes on yours."
)
_SAVE_FILE = """(file) => {
    if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click();
}"""


def lay_out(blocks: gr.Blocks, visitors: Visitors, pace: float) -> None:
    """Call it inside `blocks`. The opening scene is part of the page, so it is drawn before any event."""
    opening = Visit(visitors.crew, visitors.scratch)
    opening.choose(*OPENING_CHOICE)
    drawn = handlers.show_scene(opening)
    opening.latest_report()  # first calls are slow, and no visitor should wait for them

    page = _Page(visitors, pace)
    _html(_HEADER, "header")
    page.scene_bar()
    with gr.Tabs(elem_id="tabs") as tabs:
        with gr.Tab("Watch", id="watch"):
            page.watch_tab(drawn[0])
        with gr.Tab("Fly", id="fly"):
            page.fly_tab(*drawn[1:])
        with gr.Tab("Look inside", id="inside") as inside:
            page.inside_tab(inside)
        with gr.Tab("Your own", id="own"):
            _html(tag("p.notice", _TRAINING_NOTE), "training-note")
            with gr.Row():
                page.composer(tabs)
                page.picture_box()
    page.download_bar()
    page.follow_choice(blocks)


def _html(value: str, elem_id: str) -> gr.HTML:
    return gr.HTML(value, elem_id=elem_id, elem_classes="drawn", apply_default_css=False, js_on_load=None)


def _category_choices(is_base: bool) -> list[tuple[str, str]]:
    return sorted(
        (nouns(name)[0] + " (never trained on)" * (name in NOVEL_CATEGORIES), name)
        for name, category in CATEGORIES.items()
        if category.is_base == is_base
    )


class _Page:
    def __init__(self, visitors: Visitors, pace: float) -> None:
        self.visitors, self.pace = visitors, pace

    def on(
        self,
        triggers: Sequence[Callable[..., Any]],
        name: str,
        handler: handlers.Handler,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        in_scene: bool = True,
        **options: Any,
    ) -> Any:
        return gr.on(
            triggers,
            handlers.for_visitor(handler, self.visitors, self.pace, in_scene),
            [*(self.choice if in_scene else ()), *inputs],
            outputs,
            **{"api_name": name, "show_progress": "hidden"} | options,
        )

    def scene_bar(self) -> None:
        def number(label: str, value: int, **options: Any) -> gr.Number:
            with gr.Row(elem_classes="picker"):
                box = gr.Number(value, label=label, elem_id=label.lower(), min_width=0, **options)
                shuffle = gr.Button("Shuffle", size="sm", elem_id=f"shuffle-{label.lower()}", min_width=0)
            shuffle.click(handlers.random_number, None, box, show_progress="hidden", api_visibility="private")
            return box

        scene, start, lost = OPENING_CHOICE
        with gr.Row(elem_id="scene-bar"):
            self.choice = [
                number("Scene", scene, placeholder="yours"),
                number("Start", start),
                gr.Checkbox(lost, label="Start lost (facing anywhere)", container=False, elem_id="lost"),
            ]

    def watch_tab(self, drawn: str) -> None:
        with gr.Row(elem_id="watch-bar"):
            self.explore = gr.Button("▶ Explore", variant="primary", elem_id="explore", scale=0)
            pilots = list(self.visitors.crew.pilots)
            self.pilot = gr.Radio(pilots, value=CABOT, label="Navigator", container=False, elem_id="pilot")
        self.watched = _html(drawn, "watched")

    def fly_tab(self, cockpit_drawn: str, logbook_drawn: str) -> None:
        with gr.Row(elem_id="fly-row"):
            with gr.Column(scale=5):
                cockpit = _html(cockpit_drawn, "cockpit")
            with gr.Column(scale=3, elem_id="controls"):
                with gr.Row(elem_id="keys"):
                    keys = {
                        name: gr.Button(key.label, size="md", elem_id=key.shortcut)
                        for name, key in KEYS.items()
                    }
                stride = gr.Radio(list(STRIDES), value=list(STRIDES)[1], label="Step", container=False)
                keep_aim = gr.Checkbox(True, label="Face the scene after each move", container=False)
                with gr.Row(elem_id="requests"):
                    describe = gr.Button("Describe now", variant="primary", size="md")
                    hand_over = gr.Button("Hand over to CaBOT", size="md")
                    compare = gr.Button("Compare with CaBOT", size="md")
                    restart = gr.Button("Start again", size="md")
        self.flown = [cockpit, _html(logbook_drawn, "logbook")]

        for name, button in keys.items():
            steer = partial(handlers.steer, name)
            self.on([button.click], name, steer, [stride, keep_aim], self.flown, trigger_mode="multiple")
        self.on([hand_over.click], "hand_over", handlers.hand_over, [], self.flown)
        for button, act in ((describe, Visit.describe), (compare, Visit.compare), (restart, Visit.restart)):
            self.on([button.click], act.__name__, partial(handlers.on_own_flight, act), [], self.flown)

    def inside_tab(self, tab: gr.Tab) -> None:
        self.inside = tab
        with gr.Row():
            with gr.Column(scale=2):
                model = gr.Model3D(
                    label="Your latest flight: drag to orbit, scroll to zoom",
                    clear_color=(0.886, 0.91, 0.941, 1.0),
                    camera_position=(90, 62, 7.5),
                    height="min(480px, 90vw)",
                    interactive=False,
                    elem_id="orbit",
                )
            with gr.Column(scale=3):
                self.insides = [model, _html("", "attention")]

    def composer(self, tabs: gr.Tabs) -> None:
        bases, placing = _category_choices(is_base=True), _category_choices(is_base=False)
        limits = (
            f"At most {uploads.MAX_MEGABYTES} MB, {uploads.MAX_TRIANGLES:,} triangles and "
            f"{uploads.MAX_PIXELS / 1e6:g} megapixels of textures; Y up, and all in one file."
        )
        with gr.Column(elem_classes="own"):
            _html(
                joined(tag("h2", "Build a scene"), tag("p.hint", "The objects fall on the furniture.")),
                "build",
            )
            base = gr.Dropdown(bases, value="table", label="Furniture")
            objects = gr.Dropdown(
                placing,
                value=["laptop", "mug", "guitar"],
                multiselect=True,
                max_choices=MAX_PLACING,
                label=f"Objects (up to {MAX_PLACING})",
            )
            model = gr.File(
                label="Add a GLB model (optional)", file_types=[".glb"], height=150, elem_id="glb"
            )
            _html(tag("p.hint", limits), "glb-limits")
            with_model = gr.Checkbox(False, label="Your model", visible=False, elem_id="with-model")
            category = gr.Dropdown(
                [("something else", uploads.OTHER_CATEGORY), *placing, *bases],
                label="What is your model?",
                info="This sets its size, and the name that counts as right.",
            )
            build = gr.Button("Build the scene", variant="primary")

        kept = self.on(
            [model.upload], "keep_model", handlers.keep_model, [model], [with_model], in_scene=False
        )
        kept.then(None, None, model, js="() => null")
        self.on(
            [build.click],
            "compose",
            handlers.compose,
            [base, objects, with_model, category, *self.choice[1:]],
            [self.choice[0], tabs, self.watched, *self.flown],
            in_scene=False,
            show_progress="full",
            show_progress_on=objects,
        )

    def picture_box(self) -> None:
        limits = (
            f"1 to {MAX_VIEWS} views of one scene, each at most {uploads.MAX_MEGABYTES} MB and "
            f"{uploads.MAX_PIXELS / 1e6:g} megapixels."
        )
        with gr.Column(elem_classes="own"):
            _html(joined(tag("h2", "Caption your pictures"), tag("p.hint", limits)), "picture-limits")
            pictures = gr.File(
                label="Pictures", file_count="multiple", file_types=["image"], height=150, elem_id="pictures"
            )
            captioned = _html("", "captioned")
        read = self.on(
            [pictures.upload], "caption", handlers.caption, [pictures], [captioned], in_scene=False
        )
        read.then(None, None, pictures, js="() => null")

    def download_bar(self) -> None:
        with gr.Row(elem_id="downloads"):
            _html(tag("p.hint", "Download your latest flight"), "download-title")
            buttons = {
                name: gr.Button(label, size="sm", scale=0, min_width=0) for name, label in DOWNLOADS.items()
            }
        saved = gr.File(visible="hidden")
        for name, button in buttons.items():
            made = self.on(
                [button.click], name.replace(".", "_"), partial(handlers.download, name), [], [saved]
            )
            made.then(None, saved, saved, js=_SAVE_FILE)

    def follow_choice(self, blocks: gr.Blocks) -> None:
        """The events that span tabs."""
        self.on(
            [self.explore.click, self.pilot.input, blocks.load],
            "watch",
            handlers.watch,
            [self.pilot],
            [self.watched],
            trigger_mode="multiple",
        )
        changes = [control.change for control in self.choice]
        chosen = self.on(
            changes,
            "choose",
            handlers.show_scene,
            [],
            [self.watched, *self.flown],
            trigger_mode="always_last",
        )
        # The scene bar serves every tab, so an open Look inside must follow it.
        chosen.then(None, js="() => document.dispatchEvent(new Event('scene-chosen'))")
        refresh = gr.Button(visible="hidden", elem_id="refresh-inside")
        self.on(
            [self.inside.select, refresh.click],
            "look_inside",
            handlers.look_inside,
            [],
            self.insides,
            trigger_mode="always_last",
            show_progress="minimal",
        )

        def leave(request: gr.Request) -> None:
            self.visitors.release(request.session_hash)

        blocks.unload(leave)
