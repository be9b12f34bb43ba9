"""Numbers as text, and pieces of the sentences in notes and errors."""

from collections.abc import Iterable, Sequence


def number_text(value: float, digits: int = 3, *, commas_from: float = 0) -> str:
    """With so many significant `digits`, but a whole part in full up to a billion.

    Thousands are set apart from `commas_from` on, so that a year can stay 2024.
    """
    if not 10**digits - 0.5 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits}g}"  # adding 0 turns -0 into 0
    return f"{value:,.0f}" if abs(value) >= commas_from else f"{value:.0f}"


def rounded(value: float, decimals: int = 2) -> float:
    return round(value, decimals) + 0.0  # adding 0 turns -0 into 0


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def series(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Such as `a, b and 3 more`."""
    words = [str(each) for each in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """Users' text with nothing in it that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
