"""Column types for JSON and arrays. Nothing is ever pickled."""

import io
import json
import zlib
from typing import Any

from sqlalchemy import LargeBinary, Text, TypeDecorator

from ..common.arrays import as_plain, from_plain
from ..common.base import canonical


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
        buffer = io.BytesIO()
        np.save(buffer, value.astype(np.min_scalar_type(-2 - int(value.max()))), allow_pickle=False)
        return zlib.compress(buffer.getbuffer(), 1)

    def decode(self, value: Any) -> Any:
        import numpy as np

        return np.load(io.BytesIO(zlib.decompress(value)), allow_pickle=False).astype(np.int32)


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
