"""A table drawn as coloured cells, which several pictures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from .. import style
from ..style import INK, SMALL, Picture, literal

MOST_NAMED, MOST_NAMED_ROWS = 80, 160  # a side with more entries than this has no names
MOST_WRITTEN = 900  # more cells than this show only their colour
NAME_LENGTHS = (28, 50, 90)  # the least of these that keeps a side's names apart

Cells = Mapping[tuple[str, str], tuple[float | None, str]]  # by row and column: shade and text


def grid(
    cells: Cells,
    rows: Sequence[str],
    columns: Sequence[str],
    colours: Colormap = style.BLUES,
    low: float = 0.0,
) -> tuple[Picture, Axes, Any]:
    """Shades run from `low` to 1. Returns the image too, for a colour bar."""
    written = len(rows) * len(columns) <= MOST_WRITTEN and len(columns) <= 24
    across = min(
        (0.44 if written else 0.15) * len(columns), 11 if len(columns) <= MOST_NAMED else 6
    )
    down = min((0.25 if written else 0.15) * len(rows), 24 if len(rows) <= MOST_NAMED_ROWS else 12)
    row_names, names = _shortened(rows, MOST_NAMED_ROWS), _shortened(columns, MOST_NAMED)
    left, top = (max(map(len, side), default=0) for side in (row_names, names))
    figure, axes = style.single(
        max(across + 0.065 * left + 1.3, 5.2),
        max(down, 0.9) + (0.05 if written else 0.065) * top + 0.4,
    )
    shades = [[cells.get((row, column), (None,))[0] for column in columns] for row in rows]
    values = np.array(shades, float)
    image = axes.imshow(values, colours, vmin=low, vmax=1, aspect="auto", interpolation="none")
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(labelbottom=False, labeltop=True, labelcolor=INK)
    axes.set(xticks=[], yticks=[])
    if row_names:
        axes.set_yticks(range(len(rows)), row_names)
        axes.hlines(np.arange(1, len(rows)) - 0.5, -0.5, len(columns) - 0.5, "white", linewidth=1)
    if names:
        slant: dict[str, Any] = (
            {"rotation": 50, "ha": "left", "rotation_mode": "anchor"}
            if written
            else {"rotation": 90}
        )
        axes.set_xticks(range(len(columns)), names, **slant)
        axes.vlines(np.arange(1, len(columns)) - 0.5, -0.5, len(rows) - 0.5, "white", linewidth=1)
    for y, x in np.ndindex(*values.shape) if written else ():
        if text := cells.get((rows[y], columns[x]), (None, ""))[1]:
            ink = "white" if abs(values[y, x]) > 0.7 else INK
            cell = axes.text(x, y, text, size=SMALL, color=ink, ha="center", va="center")
            cell.set_in_layout(False)
    return figure, axes, image


def _shortened(names: Sequence[str], most: int) -> list[str]:
    if len(names) > most:
        return []
    forms = [[literal(name, length) for name in names] for length in NAME_LENGTHS]
    return next((form for form in forms if len(set(form)) == len(names)), forms[-1])
