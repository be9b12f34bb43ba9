"""What the text of a cell means: a number, a missing value, a date or a word.

The patterns are written so that both Python and Arrow can run them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

NO_TEXT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?"})
NO_NUMBER = NO_TEXT | {
    *("none", "missing", "n.a.", "-nan", "\\n", ".", "..", ":", "-", "--", "–", "—"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
# A spreadsheet's error in any language. The English ones are also above, for Arrow's parser.
ERROR = r"^(?:#\S+[!?]|#\S/\S|#nv|err:\d{3})$"
# Letters need a space beside them, or KR12 would be money.
_CODES = "usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|brl|mxn|sek|nok|dkk|pln|czk|zar|kr|zł|kč"
CURRENCY = rf"(?i:(?:us|nz|hk|[acrs])?\$|[€£¥₹₩₽₺]|^(?:{_CODES}) | (?:{_CODES})$)"
DECORATION = rf"\s*(?:{CURRENCY}|%)\s*"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}]\d\d)*[{thousands} '’]\d{{3}})+"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"^[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}  # by decimal mark
_NUMBER = {mark: re.compile(pattern) for mark, pattern in NUMBER.items()}
_ERROR = re.compile(ERROR)
_PLAIN = re.compile(r"-?[0-9]+(\.(?:[0-9]{4,}|[0-9]{1,2}))?")  # three decimals may be thousands
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
)
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:$|[ t])|\d\d?:\d\d|\d\d?[ -]{_MONTH}|{_MONTH} \d", re.I
)


def cell_text(value: Any) -> str:
    """A spreadsheet's or a DataFrame's cell as a text file would hold it."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = str(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is not 1,234


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).strip().strip("\0\ufeff\u200b")


def is_missing(cell: str) -> bool:
    return (text := cell.strip().lower()) in NO_NUMBER or bool(_ERROR.match(text))


def is_date(cell: str) -> bool:
    return _DATE.match(cell) is not None


def clock_hours(cell: str) -> float | None:
    """A time of day such as 23:42 or 1:05 pm, in hours."""
    if not (found := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?", cell.lower())):
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
    return hour + int(found[2]) / 60 + int(found[3] or 0) / 3600


def decimal_marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number: none for a word, both for `1,234`."""
    if plain := _PLAIN.fullmatch(cell):  # most cells are, and the patterns below are slow
        return ["."] if plain[1] else [".", ","]
    bare = re.sub(DECORATION, "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    return [mark for mark, number in _NUMBER.items() if number.match(bare.lower().strip(" ()"))]


def decimal_in(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of the cells call for, if any does."""
    votes = Counter(marks[0] for cell in cells if len(marks := decimal_marks(cell)) == 1)
    return max(votes, key=votes.__getitem__, default=None)
