"""The look of every picture. Figures are styled one by one, without pyplot or its settings."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Final

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Annotation, Text
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..common.base import NOISE, InputError
from .wording import sentences, short

INK, MUTED, FAINT, RULE = "#1d2733", "#5d6874", "#aab2bb", "#e4e8ec"
BLUE, PALE_BLUE, ORANGE, BAND = "#0072b2", "#9cc8e4", "#d55e00", "#fcefdc"
# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
COLOURS = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #332288 #999933 #882255 #44aa99".split()  # noqa: SIM905
MARKERS = "os^Dv<P"  # 7 shapes and 10 colours repeat together only after 70 clusters
BLUES = LinearSegmentedColormap.from_list("blues", ["#f6f9fc", "#8fc1e0", "#08598c"])
TWO_WAYS = LinearSegmentedColormap.from_list("two ways", ["#b34e00", "#f7f7f5", "#08598c"])
SMALL, NORMAL, LARGE = 7.5, 8.5, 11.0
POINTS: Final = "offset points"
HEADLINE_PER_INCH, NOTE_PER_INCH = 9.8, 16  # characters, on average
PANEL_ASPECT = 1.3  # width over height
NARROW_PANEL = 2.3  # inches, below which a title and a verdict do not fit on one line

Size = tuple[float, float]  # width and height, in inches

# For the scripts that matplotlib's own font lacks, where one of these is installed.
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


class Picture(Figure):
    """A figure that shows itself in a notebook, and does not warn about a name's script."""

    headline = note = ""  # which `framed` draws, or a page sets as text
    panels: Sequence[Axes] = ()  # if it is a grid of like charts

    def draw(self, renderer: Any) -> None:
        with _any_script():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with _any_script():
            return super().get_tightbbox(*args, **kwargs)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _any_script():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return rendered(self, "png"), {"width": round(96 * self.get_figwidth())}


@contextmanager
def _any_script() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def rendered(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    """The file's content, equal each time. Text stays text in SVG and PDF."""
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "k", "pdf.fonttype": 42}):
        figure.savefig(file, format=kind, dpi=dpi, metadata=undated, facecolor="white")
    return file.getvalue()


def literal(text: object, most: int = 40) -> str:
    """A user's text for a figure, where `$` would otherwise start a formula."""
    return short(text, most).replace("$", r"\$")


def wrapped(text: str, width: int, lines: int = 3) -> str:
    parts = textwrap.wrap(
        short(text, 1000).replace("k = ", "k\xa0=\xa0"), width, max_lines=lines, placeholder="…"
    )
    return "\n".join(literal(part, width) for part in parts)


def blank(width: float, height: float, fitted: bool = True) -> Picture:
    figure = Picture((width, height), facecolor="white")
    figure.set_layout_engine("constrained" if fitted else "none")
    FigureCanvasAgg(figure)
    return figure


def single(width: float, height: float) -> tuple[Picture, Axes]:
    figure = blank(width, height)
    return figure, calm(figure.add_subplot())


def small(tick_lines: int = 1) -> tuple[Picture, Axes]:
    """With fixed margins, so that many line up on a page."""
    below = 0.08 + 0.125 * tick_lines
    height = 1.25 + below
    figure = blank(2.3, height, fitted=False)
    return figure, calm(figure.add_axes((0.19, below / height, 0.75, 1.16 / height)))


def panels(count: int, width: float, height: float) -> tuple[Picture, list[Axes]]:
    """`count` axes of about this size each, in rows that are as full as can be."""
    rows = math.ceil(count / (4 if count <= 16 else 6))
    columns = math.ceil(count / rows)
    figure = blank(max(columns * width, 4.2), rows * height)
    figure.panels = [calm(figure.add_subplot(rows, columns, i + 1)) for i in range(count)]
    return figure, list(figure.panels)


def title_panel(axes: Axes, title: str, subtitle: str, verdict: str) -> None:
    axes.set_title(title, loc="left", size=NORMAL, weight="bold", color=INK, pad=15)
    corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": POINTS, "size": SMALL}
    below = axes.annotate(subtitle, (0, 1), (0, 5), color=MUTED, gid="subtitle", **corner)
    beside = axes.annotate(verdict, (1, 1), (0, 15), color=ORANGE, gid="verdict", **corner)
    beside.set(ha="right", weight="bold", in_layout=False)
    below.set_in_layout(False)


def _tighten_title(axes: Axes) -> None:
    """The verdict takes the place of the subtitle."""
    for text in axes.texts:
        if text.get_gid() == "subtitle":
            text.set_visible(False)
        elif text.get_gid() == "verdict" and isinstance(text, Annotation):
            text.xy, text.xyann = (0, 1), (0, 5)
            text.set_horizontalalignment("left")


def _rearrange(figure: Picture, width: float, height: float) -> None:
    """The panels in the number of columns that keeps them nearest their usual shape."""
    count = len(figure.panels)

    def distortion(columns: int) -> float:
        return abs(math.log(width / height * math.ceil(count / columns) / columns / PANEL_ASPECT))

    rows = math.ceil(count / min(range(1, count + 1), key=distortion))
    cells = figure.add_gridspec(rows, math.ceil(count / rows))
    for place, axes in enumerate(figure.panels):
        axes.set_subplotspec(cells[place])
        if width / cells.ncols < NARROW_PANEL:
            _tighten_title(axes)


def calm(axes: Axes) -> Axes:
    """Despined, with no tick marks, and with its labels in grey."""
    axes.set_facecolor("white")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(FAINT)
    axes.tick_params(length=0, labelsize=SMALL, labelcolor=MUTED)
    axes.set_axisbelow(True)
    axes.grid(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set(size=NORMAL, color=MUTED)
        axis.get_offset_text().set(size=SMALL, color=MUTED)
    return axes


def value_axis(axes: Axes, side: str = "y") -> None:
    axis = axes.yaxis if side == "y" else axes.xaxis
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.grid(True, color=RULE, linewidth=0.6)


def colour_bar(figure: Picture, image: Any, label: str, shares: bool = True) -> None:
    bar = figure.colorbar(image, shrink=min(1, 2 / figure.get_figheight()), aspect=18, pad=0.03)
    bar.set_label(label, size=SMALL, color=MUTED)
    low, high = image.get_clim()
    bar.set_ticks([low, (low + high) / 2, high])
    if shares:
        bar.formatter = PercentFormatter(1)
    bar.ax.tick_params(length=0, labelsize=SMALL, labelcolor=MUTED)
    bar.ax.spines[:].set_visible(False)


def captioned(figure: Picture, headline: str, *notes: str) -> Picture:
    """The figure with the words that go above it. They may be a user's."""
    figure.headline, figure.note = headline, sentences(*notes)
    figure.set_label(f"{headline}. {figure.note}")
    return figure


def framed(figure: Picture, size: Size | None = None, headline: bool = True) -> Picture:
    """The finished figure. A `size` includes the headline, which otherwise gets room of its own."""
    width, height = size or figure.get_size_inches()
    line = width - 0.2  # inches between the margins
    head = wrapped(figure.headline if headline else "", int(line * HEADLINE_PER_INCH), 3)
    body = wrapped(figure.note if headline else "", int(line * NOTE_PER_INCH), 6)
    below_head = 0.13 + 0.2 * len(head.splitlines())
    room = below_head + 0.145 * len(body.splitlines()) + 0.06 if head else 0
    total, left = height if size else height + room, 0.1 / width
    if room > 0.6 * total:
        raise InputError("At this size the headline leaves no room. Leave it out, or go larger.")
    figure.set_size_inches(width, total)
    if size and figure.panels:
        _rearrange(figure, width, total - room)
    if head:
        figure.text(left, 1 - 0.1 / total, head, size=LARGE, weight="bold", color=INK, va="top")
        figure.text(left, 1 - below_head / total, body, size=8, color=MUTED, va="top")
    if engine := figure.get_layout_engine():
        engine.set(rect=(0, 0, 1, 1 - room / total), w_pad=0.1, h_pad=0.07)  # type: ignore[call-arg]
    for text in figure.findobj(Text):
        text.set(fontfamily=_fonts(), usetex=False, parse_math=True)
    return figure


def legend(figure: Picture, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Below the chart, in room of its own, with as many columns as fit."""
    width, height = figure.get_size_inches()
    columns = max(1, min(len(names), int(width / (0.5 + 0.06 * max(map(len, names))))))
    figure.set_size_inches(width, height + 0.16 * math.ceil(len(names) / columns))
    look: dict[str, Any] = {"fontsize": SMALL, "labelcolor": INK, "frameon": False}
    spacing: dict[str, Any] = {"handlelength": 1, "handletextpad": 0.5, "columnspacing": 1.4}
    figure.legend(handles, names, loc="outside lower center", ncols=columns, **look, **spacing)


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]


def colour(cluster: int) -> str:
    return FAINT if cluster == NOISE else COLOURS[cluster % len(COLOURS)]
