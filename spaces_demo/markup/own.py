"""How a visitor's uploads, and the open model, are getting on."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future

from markupsafe import Markup

from datasets_etcap.errors import InputError
from spaces_demo.markup.elements import joined, tag
from spaces_demo.open_model import DOWNLOAD_BYTES, OpenModel
from spaces_demo.uploads import UploadedModel


def kept_model(model: UploadedModel | None) -> Markup:
    if model is None:
        return joined()
    remove = tag("button", "Remove", type="button", data_action="forget_model")
    return tag("p.accepted", tag("span", f"✓ {model.name} is accepted, and will be in your scene"), remove)


def open_status(model: OpenModel, is_wanted: bool, has_unused_words: bool) -> Markup:
    if not is_wanted:
        return tag("p.notice", "Only the open model can say your words.") if has_unused_words else joined()
    if model.crew:
        return tag("p.accepted", "✓ The open model is ready")
    if model.failure:
        retry = tag("button", "Try again", type="button", data_action="fetch_open_model")
        return tag("p.refused", tag("span", f"The open model could not be loaded: {model.failure}."), retry)
    step, done = model.progress
    amount = "…" if done is None else f": {done / 1e6:,.0f} of about {DOWNLOAD_BYTES / 1e6:,.0f} MB in all."
    return tag(
        "p.working",
        tag("progress", value=done, max=DOWNLOAD_BYTES, aria_label=step),
        f"{step}{amount} The embedded model writes meanwhile.",
    )


def captioning(names: Sequence[str]) -> Markup:
    return tag("p.working", tag("progress", aria_label="Captioning"), f"Captioning {', '.join(names)}…")


def caption_or_refusal(card: Future[str]) -> str:
    error = card.exception()
    if error is None:
        return card.result()
    if isinstance(error, InputError):
        return tag("p.refused", str(error), role="alert")
    logging.getLogger(__name__).error("captioning failed", exc_info=error)
    return tag("p.refused", "These pictures could not be captioned. The server's log says why.", role="alert")
