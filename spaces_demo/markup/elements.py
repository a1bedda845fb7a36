"""HTML elements whose text and attributes are always escaped."""

import base64
import io

import numpy as np
from markupsafe import Markup
from PIL import Image


def tag(selector: str, *children: str | None, **attributes: object) -> Markup:
    """`tag("p.note", text, data_x=1)` is `<p class="note" data-x="1">text</p>`. None is left out."""
    name, *classes = selector.split(".")
    given = {"class": " ".join(filter(None, classes)) or None} | attributes
    pairs = Markup().join(
        Markup(' {}="{}"').format(key.replace("_", "-"), value)
        for key, value in given.items()
        if value is not None
    )
    opening = Markup("<{}{}>").format(name, pairs)
    return opening if name in ("img", "input") else opening + joined(*children) + Markup("</{}>").format(name)


def joined(*children: str | None) -> Markup:
    return Markup().join(child for child in children if child is not None)


def picture(image: np.ndarray | Image.Image, alt: str) -> Markup:
    """Inline, so that showing it leaves no file on the server and costs no second request."""
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90, subsampling=0)
    source = f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return tag("img", src=source, alt=alt, width=image.width, height=image.height)


def card(name: str, title: str, *children: str | None, aside: str | None = None) -> Markup:
    return tag(f"section.card.{name}", tag("h2", title, tag("small", aside) if aside else None), *children)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
