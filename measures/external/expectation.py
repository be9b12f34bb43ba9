"""The mutual information that two labelings of given cluster sizes share by chance."""

from collections import Counter

import numpy as np

from ...common.base import Floats, Indices
from ...geometry.kernels.compiling import kernel

NEGLIGIBLE_TERM = 1e-15  # of the likeliest count's probability


def expected_mutual_information(a: Indices, b: Indices) -> float:
    """EMI in bits. Each distinct pair of sizes is summed once."""
    n = int(a.sum())
    logs = np.log2(np.maximum(np.arange(min(a.max(), b.max()) + 1), 1))
    (sizes_a, times_a), (sizes_b, times_b) = _tally(a), _tally(b)
    terms = np.log2(np.outer(sizes_a, sizes_b) / n)
    _expect_cells(sizes_a, sizes_b, n, logs, terms)
    return float(times_a @ terms @ times_b) / n


def _tally(sizes: Indices) -> Indices:
    """The distinct sizes, and how many have each. On a few, `np.unique` is mostly overhead."""
    return np.array(sorted(Counter(sizes.tolist()).items())).T.copy()


@kernel
def _expect_cells(sizes_a: Indices, sizes_b: Indices, n: int, logs: Floats, terms: Floats) -> None:
    """Replace each log(ab / n) in `terms` by the mean of x log(nx / ab), x being hypergeometric.

    Probabilities follow from each other, outwards from the mode until they no longer matter.
    Dividing by their sum avoids factorials, whose logarithms lose digits at large n.
    """
    for i in range(len(sizes_a)):
        for j in range(len(sizes_b)):
            a, b, log_mean = sizes_a[i], sizes_b[j], terms[i, j]
            rest = n - a - b
            mode = (a + 1) * (b + 1) // (n + 2)
            mass, total = 1.0, mode * (logs[mode] - log_mean)
            x, weight = mode, 1.0
            while x < a and x < b and weight > NEGLIGIBLE_TERM:
                weight *= (a - x) * (b - x) / ((x + 1) * (rest + x + 1))
                x += 1
                mass += weight
                total += weight * x * (logs[x] - log_mean)
            x, weight = mode, 1.0
            while x > 0 and weight > NEGLIGIBLE_TERM:
                weight *= x * (rest + x) / ((a - x + 1) * (b - x + 1))
                x -= 1
                mass += weight
                total += weight * x * (logs[x] - log_mean)
            terms[i, j] = total / mass
