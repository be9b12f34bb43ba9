"""The address holds the view: its filters, its order, its page and its partition."""

import shlex
from typing import Any
from urllib.parse import urlencode

from flask import request

from ..common.base import InputError
from ..query.answers import Wanted

NAMED_FILTERS = ("study", "dataset", "clusterer", "preprocess", "metric", "seed", "tag")


def filters() -> dict[str, Any]:
    """As the query module takes them. `where` may hold several conditions, with spaces between."""
    found: dict[str, Any] = {name: given(name) for name in NAMED_FILTERS}
    try:
        found["where"] = [each for text in given("where") for each in shlex.split(text)]
    except ValueError:
        raise InputError("A quote in the conditions is never closed.") from None
    return {name: values for name, values in found.items() if values}


def given(name: str) -> list[str]:
    return list(filter(None, request.args.getlist(name)))


def between_commas(name: str) -> list[str]:
    return [each.strip() for text in given(name) for each in text.split(",")]


def is_whole(text: str) -> bool:
    """And small enough for any database's integers."""
    return text.isascii() and text.isdecimal() and len(text) < 10


def whole_number(name: str) -> int | None:
    text = request.args.get(name, "")
    if text and not is_whole(text):
        raise InputError(f"{name} must be a whole number, not {text!r}.")
    return int(text) if text else None


def wanted() -> Wanted:
    criterion, setting = (request.args.get(name) or None for name in ("criterion", "setting"))
    return Wanted(whole_number("k"), criterion, setting, whole_number("level"))


def address(path: str, /, **values: Any) -> str:
    query = urlencode({name: each for name, each in values.items() if each not in (None, [])}, True)
    return f"{path}?{query}" if query else path


def here(path: str | None = None, **changes: Any) -> str:
    """This view with some changes, or another page with this one's arguments."""
    return address(path or request.path, **{name: given(name) for name in request.args} | changes)


def filtered(path: str) -> str:
    """Another page, on the same runs."""
    return address(path, **{name: given(name) for name in (*NAMED_FILTERS, "where")})
