"""The notes of a study, in a few lines however many runs it has."""

import re
from collections.abc import Callable, Iterable

from ...common.wording import counted, listing

MOST_LINES, MOST_NAMED = 8, 3


def summarised(notes: Iterable[tuple[str, str]], rest: str = "") -> list[str]:
    """A line for each text, after its subjects. `rest` says where to find any that are left out."""
    subjects: dict[str, list[str]] = {}
    for subject, text in dict.fromkeys(notes):
        subjects.setdefault(text, []).append(subject)
    lines = {text: f"{listing(names, MOST_NAMED)}: {text}" for text, names in subjects.items()}
    return abridged(lines, rest)


def opening(text: str) -> str:
    """How it begins, without figures, quoted names and plurals."""
    words = re.findall(r"\w+", re.sub(r"'[^']*'|\w*\d\w*", "", text))
    return " ".join(word.removesuffix("s") for word in words[:3])


def ending(text: str) -> str:
    return " ".join(text.split()[-3:])


def abridged(
    lines: dict[str, str], rest: str = "", kind: Callable[[str], str] = opening
) -> list[str]:
    """The lines, given by their text. Of many, one of each kind, so that a rare one stands out."""
    if len(lines) <= MOST_LINES:
        return list(lines.values())
    kinds: dict[str, list[str]] = {}
    for text, line in lines.items():
        kinds.setdefault(kind(text), []).append(line)
    shown = [
        first + (f" ({len(others):,} more like it)" if others else "")
        for first, *others in list(kinds.values())[: 2 * MOST_LINES]
    ]
    if left_out := len(lines) - len(shown):
        shown.append(f"{counted(left_out, 'note')} not shown. {rest}".rstrip())
    return shown
