"""Telling a caller in Python what the command line would note."""

import logging
from collections.abc import Iterable


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger("whichk").warning(note)
