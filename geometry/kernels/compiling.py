"""Compiling kernels with numba, and keeping their machine code for as long as it is right."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile

from ...common.base import digest

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# The options of a function that only kernels call, which so needs no wrapper for Python or C.
HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INLINED = HELPER | {"forceinline": True}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use. Kernels are serial and release the GIL; threads start outside them."""
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    # With no writable folder, or no source to read, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        compiled._cache = _SourceKeyedCache(function)
    return compiled


def reordering_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that may reorder sums, which lets those along a row use vector registers."""
    return kernel(function, fastmath={"reassoc", "contract"})


class _SourceKeyedCache(FunctionCache):
    """numba watches a kernel's own file, but also builds in what that file imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._stamp = _source_stamp(Path(function.__code__.co_filename))

    def _turn_to(self, sig: Any, codegen: Any) -> None:
        """In one shared index, two processes could give their different code the same file."""
        name = f"{self._impl.filename_base}.{digest(str(sig), codegen.magic_tuple())[:12]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._turn_to(sig, target_context.codegen())
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a file that is another user's, or damaged, can fail in any way
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        self._turn_to(sig, data.codegen)
        with suppress(OSError):  # as on a full disk; the run can go on
            super().save_overload(sig, data)


@cache
def _source_stamp(file: Path) -> str:
    """The identity of a module's source, with all of the package's source that it depends on."""
    reached, waiting = {file}, [file]
    while waiting:
        waiting += (new := _imported_by(waiting.pop()) - reached)
        reached |= new
    return digest(sorted(map(_content, reached)))


@cache
def _content(file: Path) -> str:
    return digest(file.read_text("utf-8"))


@cache
def _imported_by(file: Path) -> frozenset[Path]:
    modules = []
    for dots, module, names in _RELATIVE_IMPORT.findall(file.read_text("utf-8")):
        place = file.parents[len(dots) - 1].joinpath(*module.split("."))
        inner = ["__init__", *re.findall(r"\w+", names)] if place.is_dir() else []
        modules += [place / name for name in inner] or [place]
    return frozenset(each for module in modules if (each := module.with_suffix(".py")).is_file())
