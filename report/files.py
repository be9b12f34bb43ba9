"""Writing a picture or a report, and never over a file of another kind."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..common.base import InputError
from ..common.files import Inputs, is_stream, replacing
from ..common.wording import series

# How a file of each kind starts. A database may have any name, so its ending proves nothing.
_HTML = (b"<!doctype html", b"<html")
_STARTS = {
    "png": (b"\x89png",),
    "pdf": (b"%pdf",),
    "svg": (b"<?xml", b"<svg"),
    "html": _HTML,
    "htm": _HTML,
}


def kind_of(path: Path) -> str:
    return path.suffix[1:].lower()


def checked_path(given: str | os.PathLike[str], kinds: Sequence[str]) -> Path:
    """The path, if it names one of `kinds` and whatever is there already is of that kind too."""
    path = Path(os.path.expanduser(given))
    if (kind := kind_of(path)) not in kinds:
        endings = series((f".{each}" for each in kinds), last="or")
        raise InputError(f"Will not write {path}: end its name in {endings}.")
    start = b""
    with suppress(OSError):  # `write` explains a path that cannot be used
        if not is_stream(path):
            with path.open("rb") as file:
                start = file.read(64).lstrip().lower()
    if start and not start.startswith(_STARTS[kind]):
        raise InputError(
            f"Will not replace {path}, which is not {kind.upper()}. Choose another name."
        )
    return path


def write(path: Path, content: bytes, inputs: Inputs) -> Path:
    with replacing(path, inputs) as file:
        file.write(content)
    return path
