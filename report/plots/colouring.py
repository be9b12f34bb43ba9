"""Colouring rows by one of their columns, in place of their cluster."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex, to_rgba_array
from matplotlib.patches import Patch

from ...common.base import NOISE, Floats, Indices, InputError, Labels
from ...segments.data import ClusteredData
from ...segments.profile.columns import column_of
from .. import style
from ..style import FAINT, MUTED, SMALL, Picture, literal

MOST_LEVELS = 10  # the commonest get a colour each
SHADES = "viridis"
BANDS = 6  # of numbers, where rows are drawn together

Palette = Callable[[int], str]


@dataclass(frozen=True)
class Colouring:
    """Of some rows: the codes of a category, or numbers."""

    title: str
    rows: Indices
    codes: Labels | None = None
    levels: tuple[str, ...] = ()
    numbers: Floats | None = None

    @classmethod
    def of(cls, data: ClusteredData, column: str, rows: Indices) -> "Colouring":
        found = column_of(data, column, rows)
        if found.kind == "category":
            counts = np.bincount(found.values + 1, minlength=len(found.levels) + 1)[1:]
            commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
            kept = np.sort(commonest[counts[commonest] > 0])
            codes = np.full(len(counts) + 1, NOISE)
            codes[kept] = np.arange(len(kept))
            return cls(found.name, rows, codes[found.values], tuple(found.levels[c] for c in kept))
        numbers = found.values.astype(float)
        if found.kind == "date":
            numbers = np.where(np.isnat(found.values), np.nan, 1970 + numbers / 365.25)
        if np.isnan(numbers).all():
            raise InputError(f"Column {found.name!r} has no values to colour by.")
        return cls(found.name, rows, numbers=numbers)

    @property
    def scale(self) -> ScalarMappable:
        """A few extreme values would leave all the others one colour."""
        assert self.numbers is not None
        return ScalarMappable(Normalize(*np.nanquantile(self.numbers, [0.02, 0.98])), SHADES)

    def shades(self, numbers: Floats) -> Floats:
        return np.where(
            np.isnan(numbers)[:, None], to_rgba_array(FAINT), self.scale.to_rgba(numbers)
        )

    @property
    def colours(self) -> Floats:
        """Of each row."""
        if self.numbers is not None:
            return self.shades(self.numbers)
        palette = to_rgba_array([*map(style.colour, range(len(self.levels))), FAINT])
        return palette[self.codes]

    def in_bands(self) -> tuple[Labels, Palette]:
        """A code for each row, and the codes' colours."""
        if self.numbers is None:
            assert self.codes is not None
            return self.codes, style.colour
        marks = np.nanquantile(self.numbers, np.linspace(0, 1, 2 * BANDS + 1))
        codes = np.searchsorted(marks[2:-1:2], self.numbers)
        shades = [*map(to_hex, self.shades(marks[1::2])), FAINT]
        return np.where(np.isnan(self.numbers), NOISE, codes), shades.__getitem__

    def explain(self, figure: Picture) -> str:
        """Add a legend or a colour bar, and return a sentence for the caption."""
        if self.numbers is None:
            marks = [Patch(color=style.colour(code)) for code in range(len(self.levels))]
            style.legend(figure, marks, [literal(each, 28) for each in self.levels])
            has_rest = bool(np.any(self.codes == NOISE))
            return f"Colours show {self.title}" + (
                "; grey is any other or none." if has_rest else "."
            )
        bar = figure.colorbar(self.scale, ax=figure.axes[0], shrink=0.7, aspect=18, pad=0.03)
        bar.set_label(literal(self.title), size=SMALL, color=MUTED)
        bar.ax.tick_params(length=0, labelsize=SMALL, labelcolor=MUTED)
        bar.ax.spines[:].set_visible(False)
        return f"Colours show {self.title}."
