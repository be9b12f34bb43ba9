"""Any text as LaTeX that compiles with no package, and how wide it comes out."""

import re
import unicodedata
from functools import cache

# Engines that read Unicode get the text itself, and pdfLaTeX a stand-in for it.
MACRO = r"\whichktext"
DEFINITION = rf"\providecommand{{{MACRO}}}[2]{{\ifdefined\Umathcode#1\else#2\fi}}"

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega "
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
)
_SIGNS = "- leq geq neq approx infty sum surd in"
_MATHEMATICS = {
    character: f"$\\{name}$" if len(name) > 1 else f"${name}$"
    for character, name in zip(
        "αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ−≤≥≠≈∞∑√∈",
        f"{_GREEK} {_SIGNS}".split(),
        strict=True,
    )
}
_ESCAPES = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # `\\` would read [ or * as its own
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
    | _MATHEMATICS
)
_IN_T1_ONLY = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›"
# ASCII, the Latin letters of Europe and the usual punctuation, less what the default font lacks.
_KNOWN = {*map(chr, range(0x20, 0x7F)), *map(chr, range(0xA1, 0x17F)), *"ȘșȚț–—‘’“”†‡•…‰€™←→"}
_KNOWN = _KNOWN - {*_IN_T1_ONLY, *"\xadĦħĸĿŀŉŦŧ"} | _MATHEMATICS.keys()

# In ems of Computer Modern, rounded up.
_WIDTHS = {
    character: ems
    for ems, characters in {
        0.34: " .,:;!'`|[]-ijlf",
        0.40: "()_rst",
        0.51: '0123456789aceogz/*"?${}\\',
        0.56: "bdhknpquvxy",
        0.79: "ABCDEFGHIJKLNOPQRSTUVXYZw+=<>&@~^",
        1.34: "…‰",
    }.items()
    for character in characters
}
_WIDEST_LETTER, _MINUS = 1.12, 0.78


def escaped(text: str, is_number: bool = False) -> str:
    written = re.sub("-(?=-)", "-{}", "".join(map(_written, text)))  # or -- becomes a dash
    return re.sub("^-", "$-$", written) if is_number else written


def width(text: str) -> float:
    """In ems, erring on the wide side. A leading hyphen may be set as a minus."""
    return sum(map(_width, text)) + (_MINUS - _WIDTHS["-"] if text.startswith("-") else 0)


@cache
def _written(character: str) -> str:
    if character in _KNOWN:
        return _ESCAPES.get(character, character)
    if character in _IN_T1_ONLY:
        return rf"{MACRO}{{{character}}}{{{{\fontencoding{{T1}}\selectfont {character}}}}}"
    return f"{MACRO}{{{character}}}{{{escaped(_stand_in(character))}}}"


@cache
def _width(character: str) -> float:
    if character in _KNOWN or character in _IN_T1_ONLY:
        return _WIDTHS.get(character, _WIDEST_LETTER)
    return width(_stand_in(character))


def _stand_in(character: str) -> str:
    """The character without its accents if that is known, and else its code."""
    parts = unicodedata.normalize("NFKD", character)
    bare = "".join(each for each in parts if not unicodedata.combining(each))
    return bare if set(bare) <= _KNOWN else f"[U+{ord(character):04X}]"
