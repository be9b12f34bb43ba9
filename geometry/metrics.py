"""The one place where a metric is declared, with all that the other parts need to know of it.

This module imports nothing heavy, since commands that only read a database use it too.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ..common.base import InputError, require_known

# The formulas of `distances.py`. Kernels that inline `tile_distances` know those up to GIVEN.
EUCLIDEAN, MANHATTAN, HALF_SQUARED, GIVEN, HAMMING, JACCARD, BRAY_CURTIS = range(7)
GREAT_CIRCLE, WARPED = range(7, 9)
EARTH_RADIUS = 6371.0  # km

Distance = Literal["euclidean", "city", "correl", "cosine"]  # of the component-based algorithms


@dataclass(frozen=True)
class Metric:
    name: str
    title: str  # as it stands in a methods paragraph
    formula: int
    component_distance: Distance | None = None  # the one that stands for it
    has_means: bool = False  # whether a cluster's mean is its centre
    unit_rows: bool = False  # rows count by their direction alone
    centred_rows: bool = False  # each row's own mean is taken off first
    mixed_columns: bool = False  # it takes categories as they are, and scales the numbers itself
    presence_only: bool = False  # a value counts only as zero or not
    compares_codes: bool = False  # values are only equal or not, so a category needs one column
    amounts_only: bool = False  # negative values have no meaning
    band: float | None = None  # of time warping: a number of steps or, below 1, a share of them

    @property
    def family(self) -> str:
        """Its name without its band."""
        return self.name.partition(":")[0]

    @property
    def on_sphere(self) -> bool:
        """Whether its rows are places, which come as points in space, in km from the centre."""
        return self.formula == GREAT_CIRCLE

    @property
    def of_series(self) -> bool:
        """Whether its columns are steps in time, so that their order matters."""
        return self.formula == WARPED

    @property
    def has_coordinates(self) -> bool:
        """If not, the data are the distances themselves."""
        return self.formula != GIVEN

    @property
    def is_proportion(self) -> bool:
        """Whether it lies between 0 and 1, and is meant for categories, flags or counts."""
        return self.mixed_columns or self.formula in (HAMMING, JACCARD, BRAY_CURTIS)

    @property
    def takes_narrow(self) -> bool:
        """Whether large float32 data can stay so: it at most changes the rows' lengths."""
        return self.has_means and not (self.centred_rows or self.on_sphere)

    @property
    def in_own_units(self) -> bool:
        """Whether a column with larger numbers weighs more, unless it is standardized."""
        is_scaled = self.unit_rows or self.is_proportion or self.on_sphere or self.of_series
        return self.has_coordinates and not is_scaled


_DTW = "dynamic time warping, within a band of {} (Sakoe and Chiba 1978)"
METRICS = {
    each.name: each
    for each in (
        Metric("euclidean", "Euclidean distance", EUCLIDEAN, "euclidean", has_means=True),
        Metric("manhattan", "Manhattan distance", MANHATTAN, "city"),
        # Between unit vectors, 1 - cos = |u - v|² / 2.
        Metric("cosine", "cosine distance", HALF_SQUARED, "cosine", has_means=True, unit_rows=True),
        Metric(
            "correlation",
            "correlation distance",
            HALF_SQUARED,
            "correl",
            has_means=True,
            unit_rows=True,
            centred_rows=True,
        ),
        # Its columns come scaled, so that it is a Manhattan distance where no cell is blank.
        Metric("gower", "Gower's distance (Gower 1971)", MANHATTAN, "city", mixed_columns=True),
        Metric("hamming", "Hamming distance (Hamming 1950)", HAMMING, compares_codes=True),
        Metric("jaccard", "Jaccard distance (Jaccard 1901)", JACCARD, presence_only=True),
        Metric(
            "braycurtis",
            "Bray-Curtis dissimilarity (Bray and Curtis 1957)",
            BRAY_CURTIS,
            amounts_only=True,
        ),
        Metric("haversine", "great-circle distance in km", GREAT_CIRCLE, has_means=True),
        Metric("dtw", _DTW.format("10% of the steps"), WARPED, band=0.1),
        Metric("precomputed", "the distances given", GIVEN),
    )
}
METRICS_WITH_MEANS = tuple(name for name, each in METRICS.items() if each.has_means)


def get_metric(name: str) -> Metric:
    """A band follows a colon, as in `dtw:12`."""
    if name in METRICS:
        return METRICS[name]
    family, _, given = str(name).partition(":")
    require_known("metric", family, METRICS)
    if not (METRICS[family].of_series and re.fullmatch(r"\d+|0\.\d+", given)):
        raise InputError(
            f"Unknown metric {name!r}. Only dtw takes a band: whole steps as in dtw:12, or a "
            "share below 1 as in dtw:0.2."
        )
    band = float(given)
    width = f"{100 * band:g}% of the steps" if 0 < band < 1 else f"{given} steps"
    return replace(METRICS[family], name=name, title=_DTW.format(width), band=band)
