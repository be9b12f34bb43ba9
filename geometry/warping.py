"""Dynamic time warping within a Sakoe-Chiba band, from each series to 64 others at once."""

import numpy as np

from ..common.base import Floats
from .kernels.compiling import kernel
from .kernels.lanes import add_square, filled, lesser, load, root, store


@kernel
def fill_warped(points: Floats, tiles: Floats, radius: int, costs: Floats, out: Floats) -> None:
    """The root of the least sum of squared differences along a warping path.

    `costs[j + 1]` has the cost of the best path that ends at step j of the tile's series, and at
    the present step of `points[row]`. It has room for one more step at either end.
    """
    m = points.shape[1]
    never = filled(tiles, np.inf)
    for t in range(len(tiles)):
        for row in range(len(points)):
            for j in range(m + 2):
                store(costs, (j,), never)
            for i in range(m):
                first, value = max(i - radius, 0), filled(tiles, points[row, i])
                left = never
                diagonal = load(costs, (first,)) if i else filled(tiles, 0)
                for j in range(first, min(i + radius + 1, m)):
                    above = load(costs, (j + 1,))
                    best = lesser(lesser(diagonal, above), left)
                    left, diagonal = add_square(best, load(tiles, (t, j)) - value), above
                    store(costs, (j + 1,), left)
            store(out, (row, t), root(load(costs, (m,))))
