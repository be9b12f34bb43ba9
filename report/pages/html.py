"""One HTML file with everything in it. Pictures are SVG inside `img`, where no script can run."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ... import __version__
from ...common.base import InputError
from .. import style, wording
from ..reasons import about


@dataclass(frozen=True)
class Image:
    source: str
    description: str
    inches: float
    headline: str  # as text of the page, which wraps to any screen
    note: str


def image(figure: style.Picture, description: str = "") -> Image:
    content = b64encode(
        style.rendered(style.framed(figure, headline=False), "svg", dpi=160)
    ).decode()
    source = f"data:image/svg+xml;base64,{content}"
    words = description or figure.headline
    return Image(source, words, figure.get_figwidth(), figure.headline, figure.note)


def optional(draw: Callable[[], style.Picture]) -> Image | None:
    """The picture, if these runs have what it needs."""
    try:
        return image(draw())
    except InputError:
        return None


def render(template: str, **content: Any) -> str:
    return environment().get_template(template).render(content)


def _shade(distance: float) -> str:
    """Blue above the overall mean and orange below it, always pale enough to read through."""
    strength = min(abs(distance) / 2, 1) * 0.42
    return f"{style.BLUE if distance > 0 else style.ORANGE}{round(255 * strength):02x}"


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {
        "number": wording.number,
        "fixed": wording.fixed,
        "percent": wording.percent,
        "short": wording.short,
        "about": about,
        "shade": _shade,
        "colour": style.colour,
    }
    made.globals["version"] = __version__
    return made
