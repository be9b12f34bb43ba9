"""Objects that a spec names by `_target_`. Only `locate` and `instantiated` import anything."""

import hashlib
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import distribution, packages_distributions
from pkgutil import resolve_name
from typing import Any

from .base import InputError
from .options import plain

TARGET = "_target_"
OPAQUE = "<object "  # starts the text that stands for what a spec cannot say


def is_target(value: Any) -> bool:
    return isinstance(value, Mapping) and TARGET in value


def targets_in(value: Any) -> Iterator[str]:
    """Every `_target_`, at any depth."""
    if is_target(value):
        yield str(value[TARGET])
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from targets_in(each)


def locate(target: str) -> Any:
    try:
        return resolve_name(target)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot import _target_ {target!r}: {error}. List your own files in plugins."
        ) from None


def instantiated(value: Any) -> Any:
    """As by Hydra's `instantiate` with `_convert_=all`: the innermost `_target_` first."""
    if isinstance(value, list):
        return [instantiated(each) for each in value]
    if not isinstance(value, Mapping):
        return value
    if TARGET not in value:
        return {key: instantiated(each) for key, each in value.items()}
    given = {key: each for key, each in value.items() if key != "_convert_"}
    maker, is_partial = locate(given.pop(TARGET)), given.pop("_partial_", False)
    if given.pop("_recursive_", True):
        given = instantiated(given)
    arguments, defaults = given.pop("_args_", ()), _defaults(maker)
    for name, each in given.items():  # YAML has no tuples, and scikit-learn insists on them
        if isinstance(each, list) and isinstance(defaults.get(name), tuple):
            given[name] = tuple(each)
    try:
        return partial(maker, *arguments, **given) if is_partial else maker(*arguments, **given)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"Cannot make {value[TARGET]}: {error}") from None


def _defaults(maker: Any) -> dict[str, Any]:
    with suppress(TypeError, ValueError):  # compiled code may have no signature
        return {name: each.default for name, each in inspect.signature(maker).parameters.items()}
    return {}


def as_target(value: Any) -> Any:
    """An estimator as a spec would name it, with the parameters that are not its defaults."""
    if isinstance(value, Mapping):
        return {str(key): as_target(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_target(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {TARGET: "builtins.float", "_args_": [str(value)]}
    if isinstance(value, type):
        return f"{OPAQUE}{value.__qualname__}>"
    if getattr(value, "ndim", 0) and hasattr(value, "tobytes"):  # it may hold rows of the data
        return f"{OPAQUE}array {hashlib.sha256(value.tobytes()).hexdigest()[:16]}>"
    if hasattr(value, "get_params") or hasattr(value, "fit"):
        defaults = _defaults(type(value))
        # What a frozen estimator has learnt is in none of its parameters.
        is_told = hasattr(value, "get_params") and type(value).__name__ != "FrozenEstimator"
        params = value.get_params(deep=False) if is_told else {"state": object()}
        changed = {n: v for n, v in params.items() if repr(v) != repr(defaults.get(n, ...))}
        return {TARGET: _path(type(value)), **as_target(changed)}
    if callable(value) and _is_at(path := _path(value), value):
        return {TARGET: path, "_partial_": True}
    name = getattr(value, "__qualname__", type(value).__qualname__)
    opaque = f"{OPAQUE}{name}>"
    return opaque if hasattr(value, "columns") else plain(value, lambda _: opaque)


def _path(code: Any) -> str:
    """Without its private modules, if it is found there too."""
    module, name = str(getattr(code, "__module__", "")), getattr(code, "__name__", "")
    public = f"{module.partition('._')[0]}.{name}"
    return public if _is_at(public, code) else f"{module}.{name}"


def _is_at(path: str, code: Any) -> bool:
    module, _, name = path.rpartition(".")
    return getattr(sys.modules.get(module), name, None) is code


@cache
def library_of(path: str) -> dict[str, str]:
    """The released library, with its version, of what is imported. A user's own code has none."""
    package = path.replace(":", ".").partition(".")[0]
    names = ["scikit-learn"] if package == "sklearn" else packages_distributions().get(package, [])
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    for found in map(distribution, names):
        from_a_folder = found.read_text("direct_url.json") and package != "sklearn"
        if not from_a_folder and file.startswith(str(found.locate_file(""))):
            return {found.name: found.version}
    return {}
