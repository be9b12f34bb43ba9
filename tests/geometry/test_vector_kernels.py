"""The vector operations give numpy's results, and the same bits on every size of processor."""

import numpy as np
import pytest
from numba import njit

from whichk.geometry.distances import aligned, tile
from whichk.geometry.kernels import column_sums
from whichk.geometry.kernels.lanes import WIDTH, filled, load, small_exp, store

PROCESSORS = {
    ("x86_64-linux", "+sse2,-avx,-avx2,-avx512f"): 1_024,
    ("x86_64-linux", "+avx,+avx2,-avx512f"): 2_048,
    ("arm64-apple-darwin", "+neon"): 2_048,
    ("x86_64-linux", "+avx,+avx2,+avx512f"): 8_192,
}


def test_the_totals_take_half_of_the_registers():
    assert {each: column_sums.room_for_totals(*each) for each in PROCESSORS} == PROCESSORS


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sums_are_equal_at_every_width(monkeypatch, dtype):
    X = np.random.default_rng(0).normal(size=(WIDTH + 2, 7)).astype(dtype)
    tiles, points, found = tile(X[:WIDTH], dtype), X[WIDTH:], []

    def sums(tiles, points, out):
        zero = filled(tiles, 0)
        a, b = column_sums.add_squared_differences((zero, zero), tiles, 0, points, 0, 0, 7)
        store(out, (0,), a)
        store(out, (1,), b)
        store(
            out,
            (2,),
            column_sums.root_of_squared_differences((zero,), tiles, 0, points, 1, 0, 7)[0],
        )
        store(out, (3,), column_sums.add_products((b,), tiles, 0, points, 0, 2, 5)[0])

    for room in sorted(set(PROCESSORS.values())):
        monkeypatch.setattr(column_sums, "room_for_totals", lambda *_, room=room: room)
        njit(sums)(tiles, points, out := aligned((4, WIDTH), dtype))
        found.append(out)
    assert all(each.tobytes() == found[0].tobytes() for each in found)
    a, b = ((X[:WIDTH] - points[:, None]) ** 2).sum(axis=2)
    expected = [a, b, np.sqrt(b), b + X[:WIDTH, 2:5] @ points[0, 2:5]]
    np.testing.assert_allclose(found[0], expected, rtol=50 * np.finfo(dtype).eps)


def test_the_exponential():
    x = np.linspace(-12, 0, WIDTH)[None]
    njit(lambda x, out: store(out, (0,), small_exp(load(x, (0,)))))(x, out := np.empty_like(x))
    np.testing.assert_allclose(out, np.exp(x), rtol=1e-13)
    assert out[0, -1] == 1
