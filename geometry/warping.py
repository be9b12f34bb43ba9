"""Dynamic time warping within a Sakoe-Chiba band, from each series to 64 others at once."""

import numpy as np

from ..common.base import Floats
from .kernels.compiling import kernel
from .kernels.lanes import add_square, filled, lesser, load, root, store


@kernel
def fill_warped(points: Floats, tiles: Floats, radius: int, costs: Floats, out: Floats) -> None:
    """The root of the least sum of squared differences along a warping path.

    `costs[now, j + 1]` has the cost of the best path that ends at step j of the tile's series, and
    at the present step of `points[row]`; `costs[before]` is of the step before. All three
    neighbours of a cell are read from there, as they would not fit in AVX2's registers.
    """
    m = points.shape[1]
    never = filled(tiles, np.inf)
    for t in range(len(tiles)):
        for row in range(len(points)):
            for j in range(m + 1):
                store(costs, (0, j), never)
                store(costs, (1, j), never)
            store(costs, (1, 0), filled(tiles, 0))
            for i in range(m):
                now, before = i % 2, (i + 1) % 2
                first, value = max(i - radius, 0), filled(tiles, points[row, i])
                store(costs, (now, first), never)
                for j in range(first, min(i + radius + 1, m)):
                    best = lesser(load(costs, (before, j)), load(costs, (before, j + 1)))
                    best = lesser(best, load(costs, (now, j)))
                    store(costs, (now, j + 1), add_square(best, load(tiles, (t, j)) - value))
            store(out, (row, t), root(load(costs, ((m - 1) % 2, m))))
