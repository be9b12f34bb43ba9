"""Options are a function's keyword-only parameters. Its signature gives defaults and types."""

import inspect
import math
import numbers
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from .base import InputError, canonical, require_known


@dataclass(frozen=True)
class Within:
    """In `Annotated[int, Within(1, 10)]`, the range that an option must lie in."""

    low: float
    high: float = math.inf


Count = Annotated[int, Within(1, 100_000)]
Share = Annotated[float, Within(0, 1)]
Rows = Annotated[int, Within(10)]

REQUIRED = inspect.Parameter.empty


@cache
def option_defaults(function: Callable[..., Any]) -> Mapping[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


@cache
def _hints(function: Callable[..., Any]) -> Mapping[str, Any]:
    try:
        return get_type_hints(function, include_extras=True)
    except (NameError, TypeError):  # a user's annotations need not resolve
        return {}


def resolve_options(
    function: Callable[..., Any], given: Mapping[str, Any], owner: str
) -> dict[str, Any]:
    """Every option of `function`: checked where given, the default elsewhere."""
    options = dict(option_defaults(function))
    for name, value in given.items():
        require_known(f"option of {owner}", name, options)
        options[name] = checked(value, _hints(function).get(name, Any), f"{owner}: {name}")
    for name, value in options.items():
        if value is REQUIRED:
            raise InputError(f"{owner} needs a value for {name}.")
    return options


def checked(value: Any, hint: Any, what: str) -> Any:
    """`value` as plain JSON-like data of the type `hint`, so that 2 and 2.0 are the same work."""
    value = storable(value, what)
    choices = get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)
    for choice in choices:
        if _fits(value, choice):
            wants_float = float in (choice, *get_args(choice)[:1])  # plain or annotated
            return float(value) if wants_float and _is_number(value) else value
    wanted = " or ".join(map(_describe, choices))
    raise InputError(f"{what} must be {wanted}, not {canonical(value)[:60]}.")


def storable(value: Any, what: str) -> Any:
    """`value` as JSON-like data. Anything else is refused, since its text would not be it."""

    def refuse(part: Any) -> Any:
        raise InputError(
            f"{what} cannot be stored, because it holds a {type(part).__name__}. Give numbers, "
            "text, lists and mappings, and let your own code choose by such a name."
        )

    return plain(value, refuse)


def plain(value: Any, other: Callable[[Any], Any] = repr) -> Any:
    """numpy values, tuples and ranges as JSON-like data. What is none of these goes to `other`."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(each, other) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(each, other) for each in value]
    if value is None or isinstance(value, str | numbers.Real):
        return value
    return other(value)


def _is_number(value: Any) -> bool:
    """Booleans are not, and nor is NaN, which alone differs from itself."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def _fits(value: Any, hint: Any) -> bool:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, args[0]) and args[1].low <= value <= args[1].high
    if origin is Literal:
        return value in args
    if hint in (int, float):
        return _is_number(value) and (hint is float or isinstance(value, int))
    kind = origin or hint
    return isinstance(value, kind) if kind in (bool, str, list, dict, type(None)) else True


def _describe(hint: Any) -> str:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        top = f" to {args[1].high:,}" if math.isfinite(args[1].high) else ""
        return f"{_describe(args[0])} from {args[1].low:,}{top}"
    if origin is Literal:
        return "one of " + ", ".join(map(str, args))
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    return {**words, list: "a list", dict: "a mapping"}.get(origin or hint, "null")
