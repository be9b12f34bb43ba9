"""Named arrays as plain ones that numpy can save without pickling, and back."""

from collections.abc import Mapping
from typing import Any

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def as_plain(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A sparse matrix becomes its four parts."""
    plain: dict[str, Any] = {}
    for name, array in arrays.items():
        if hasattr(array, "indptr"):
            plain |= {f"{name}@{part}": getattr(array, part) for part in _SPARSE_PARTS}
        else:
            plain[name] = array
    return plain


def from_plain(plain: Mapping[str, Any]) -> dict[str, Any]:
    arrays = dict(plain)
    for name in [name.removesuffix("@shape") for name in arrays if name.endswith("@shape")]:
        from scipy.sparse import csr_array

        *parts, shape = (arrays.pop(f"{name}@{part}") for part in _SPARSE_PARTS)
        arrays[name] = csr_array(tuple(parts), shape=tuple(shape))
        arrays[name].check_format()
    return arrays
