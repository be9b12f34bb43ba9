"""Asking before something that cannot be undone."""

import sys

from ..common.base import InputError
from ..common.wording import printable


def agrees(action: str, emphasis: str = "") -> bool:
    action = printable(action)
    if not sys.stdin or not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask on. Add --yes to {action}.")
    print(f"{action[0].upper()}{action[1:]}{emphasis}? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
