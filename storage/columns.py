"""Column types for JSON and arrays. Nothing is ever pickled."""

import io
import json
import zlib
from functools import lru_cache
from typing import Any

from sqlalchemy import LargeBinary, Text, TypeDecorator

from ..common.arrays import as_plain, from_plain
from ..common.base import canonical

_NPY_PREFIX = 10  # bytes before the text of a header, which ends with a line feed


class _Encoded(TypeDecorator[Any]):
    def decode(self, value: Any) -> Any:
        raise NotImplementedError

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        try:
            return None if value is None else self.decode(value)
        except MemoryError:
            raise
        except Exception as error:  # zlib, zipfile, numpy and json each have several of their own
            raise DamagedValue(str(error)) from None


class DamagedValue(Exception):
    """A stored value that is not what was written."""


class Json(_Encoded):
    """Plain text on both databases, so that it compares and sorts alike on each."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else canonical(value)

    def decode(self, value: Any) -> Any:
        return json.loads(value)


class PackedJson(_Encoded):
    """JSON compressed with zlib. The order of keys is kept."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes | None:
        return None if value is None else zlib.compress(json.dumps(value).encode(), 1)

    def decode(self, value: Any) -> Any:
        return json.loads(zlib.decompress(value))


class PackedIntegers(_Encoded):
    """Whole numbers from -1, as a zlib-compressed `.npy` of the narrowest type."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes | None:
        import numpy as np

        if value is None:
            return None
        narrow = value.astype(np.min_scalar_type(-2 - int(value.max())))
        return zlib.compress(_npy_header(narrow.dtype, narrow.shape) + narrow.tobytes(), 1)

    def decode(self, value: Any) -> Any:
        import numpy as np

        content = zlib.decompress(value)
        start = content.index(b"\n", _NPY_PREFIX) + 1
        shape, by_column, dtype = _npy_layout(content[:start])
        numbers = np.frombuffer(content, dtype, offset=start)
        return numbers.reshape(shape, order="F" if by_column else "C").astype(np.int32)


# numpy takes longer over a header than over a small partition, and a study has few distinct ones.
@lru_cache
def _npy_header(dtype: Any, shape: tuple[int, ...]) -> bytes:
    from numpy.lib.format import write_array_header_1_0

    buffer = io.BytesIO()
    write_array_header_1_0(buffer, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@lru_cache
def _npy_layout(header: bytes) -> tuple[tuple[int, ...], bool, Any]:
    from numpy.lib.format import read_array_header_1_0, read_magic

    read_magic(buffer := io.BytesIO(header))
    return read_array_header_1_0(buffer)


class NamedArrays(_Encoded):
    """Arrays by name, as an `.npz`. A sparse matrix is kept as its four parts."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> bytes | None:
        import numpy as np

        if value is None:
            return None
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **as_plain(value))
        return buffer.getvalue()

    def decode(self, value: Any) -> Any:
        import numpy as np

        return from_plain(np.load(io.BytesIO(value), allow_pickle=False))
