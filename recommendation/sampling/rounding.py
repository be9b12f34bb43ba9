"""Rounded values form a lattice, whose nodes and lines would pass for clusters."""

from dataclasses import dataclass

import numpy as np

from ...common.base import Floats

LATTICE_COLUMNS, LATTICE_ROWS = 60, 8  # rounding shows no lattice in more columns, or fewer rows


@dataclass(frozen=True)
class Rounding:
    steps: Floats  # the least difference between two values of each column
    logged: dict[int, tuple[float, float]]  # the origin and scale of columns of logged counts

    def is_coarse(self, spacing: float) -> bool:
        """Whether it shows among rows that lie `spacing` from their neighbours."""
        return bool(self.logged or self.steps.max() >= 0.25 * spacing)

    def undone(self, points: Floats, spacing: float, rng: np.random.Generator) -> Floats:
        """Dithered: each value anywhere within its step, but no further off than its neighbours."""
        draws = rng.uniform(-0.5, 0.5, points.shape)
        shifts = np.minimum(self.steps, spacing) * draws
        for j, (origin, scale) in self.logged.items():
            shifts[:, j] = scale * np.log1p(draws[:, j] * np.exp((origin - points[:, j]) / scale))
        return np.where(np.isnan(points), points, points + shifts)


def find_rounding(points: Floats, rows: int) -> Rounding | None:
    """In the distinct `points` of so many `rows`."""
    if points.shape[1] > LATTICE_COLUMNS or rows < LATTICE_ROWS:
        return None
    differences = np.nan_to_num(np.diff(np.sort(points, axis=0), axis=0))  # blanks sort last
    real = differences > 1e-9 * differences.sum(axis=0)
    steps = np.where(real.any(axis=0), differences.min(axis=0, where=real, initial=np.inf), 0)
    return Rounding(steps, _logged_counts(points))


def _logged_counts(points: Floats) -> dict[int, tuple[float, float]]:
    """The columns that are `origin + scale * log(count)`, whose low steps are the wide ones."""
    found = {}
    for j, column in enumerate(points.T):
        values = np.unique(column)[:4]
        for least in range(1, 6) if len(values) == 4 else ():
            scales = np.diff(values) / np.diff(np.log(least + np.arange(4)))
            if np.ptp(scales) < 1e-4 * scales[0]:
                found[j] = values[0] - scales[0] * np.log(least), scales[0]
    return found
