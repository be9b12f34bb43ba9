"""A survey's columns: which hold answers, and the order of the usual Likert scales."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from ..readers.table import Table, as_texts, factorize, words_of

Scale = dict[str, float]  # each answer's number, by its text

MOST_ANSWERS = 11
LEAST_QUESTIONS = 3

# Each step of a scale is a pattern for an answer in lower case.
_VERY, _SOMEWHAT = "(strongly|completely|totally|very|extremely)", "(somewhat|slightly|tend to)"
_MIDDLE = "neutral|undecided|neither( .* nor .*)?"
_OPPOSITES = [
    ("disagree", "agree"),
    ("(dis|un)satisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("disapprove", "approve"),
    ("oppose", "support|favou?r"),
]
_SCALES = [
    *(
        [
            *(f"{_VERY} ({no})|({no}) {_VERY}", no, f"{_SOMEWHAT} ({no})|({no}) {_SOMEWHAT}"),
            _MIDDLE,
            *(f"{_SOMEWHAT} ({yes})|({yes}) {_SOMEWHAT}", yes, f"{_VERY} ({yes})|({yes}) {_VERY}"),
        ]
        for no, yes in _OPPOSITES
    ),
    [
        *("never", "almost never|hardly ever|very rarely", "rarely|seldom", "occasionally"),
        *("sometimes", "about half the time", "often|frequently", "very (often|frequently)"),
        *("usually|most of the time", "almost always", "always|all (of )?the time"),
    ],
    ["never", "yearly|annually", "quarterly", "monthly", "weekly", "daily|every day"],
    ["very (poor|bad)", "poor|bad", "fair|average|neutral", "good", "very good", "excellent"],
    [
        *(r"not( at all)?( \w+)?( at all)?", r"not (very|too|so) \w+", r"(slightly|a little).*"),
        *(r"(somewhat|moderately|fairly).*", "quite.*", "very.*", "extremely.*"),
    ],
]
_NO_ANSWER = re.compile(
    r"(i )?(don'?t|do not) know|not sure|no (opinion|answer)|not applicable|refused|"
    r"prefer not to (say|answer)"
)
_NUMBERED = re.compile(r"\(?(\d\d?)(\)|\.|:| ?[-–=])? \D.*|(\d\d?)")  # as in "3 Not too well"
_DEGREE = re.compile(
    rf"\b({_VERY}|{_SOMEWHAT}|quite|fairly|moderately|little|not (at all|too)|(dis)?agree|never|"
    r"rarely|sometimes|often|always|poor|good|excellent|low|high|medium)\b"
)
_TICKS = re.compile(r"\d\d?(?:[,;|] ?[1-9]\d?)*")
# What Qualtrics, SurveyMonkey and LimeSurvey add to an export, without spaces.
_PLATFORM = re.compile(
    r"(start|end|recorded|submit)date|datestamp|status|responsetype|ipaddr(ess)?|progress|"
    r"durationinseconds|finished|(response|respondent|collector)id|recipient.*|external.*|"
    r"locationl(at|ong)itude|distributionchannel|(user|start)language|lastpage|seed|"
    r"interviewtime|qrecaptchascore|emailaddress|customdata\d"
)
_SURELY_PLATFORM = re.compile(r"(recorded|submit)date|(response|collector)id")
LEAST_OF_PLATFORM = 4


def plain_answer(answer: str) -> str:
    return " ".join(answer.lower().replace("’", "'").replace("_", " ").split())


def answer_for(value: str, scale: Scale) -> str:
    """The first answer whose number is written as `value`, or else `value` itself."""
    return next((answer for answer, number in scale.items() if f"{number:g}" == value), value)


def is_no_answer(answer: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(plain_answer(answer).lstrip("-0123456789.:) ")))


def off_scale(labels: Scale) -> list[float]:
    """The codes for no answer. "Not sure" between two answers is their middle."""
    real = [code for label, code in labels.items() if not is_no_answer(label)]
    return [code for code in labels.values() if not (real and min(real) <= code <= max(real))]


def scale_of(answers: Collection[str]) -> Scale | None:
    """Their numbers, if they lie on one of the usual scales. "Don't know" and the like get none."""
    given = {each: plain_answer(each) for each in answers if not is_no_answer(each)}
    if not 2 <= len(set(given.values())) <= MOST_ANSWERS:
        return None
    numbered = {each: _NUMBERED.fullmatch(text) for each, text in given.items()}
    worded = [text for text in given.values() if not text.isdecimal()]
    degrees = sum(bool(_DEGREE.search(text)) for text in worded)  # "1 Married" has no order
    if all(numbered.values()) and 2 * degrees > len(worded):
        return {each: int(found[1] or found[3]) for each, found in numbered.items() if found}
    for steps in _SCALES:
        places = {
            each: next((at for at, step in enumerate(steps) if re.fullmatch(step, text)), -1)
            for each, text in given.items()
        }
        if -1 not in places.values():
            return dict(places)
    return None


def scales_of(table: Table, names: Collection[str]) -> dict[str, Scale]:
    """For those columns that have one. Questions with answers in common are numbered alike."""
    levels = {name: factorize(table.columns[name])[1] for name in names}
    found = {name: scale for name in names if (scale := scale_of(levels[name]))}
    scales = {}
    for name, own in found.items():
        alike = (each for each in found.values() if each.keys() & own.keys())
        pooled = scale_of({answer for each in alike for answer in each}) or own
        if not _NUMBERED.fullmatch(next(iter(pooled))):  # the steps in use count from 1
            steps = sorted(set(pooled.values()))
            pooled = {answer: 1 + steps.index(step) for answer, step in pooled.items()}
        scales[name] = dict(sorted(pooled.items(), key=lambda each: (each[1], each[0])))
    return scales


def are_mostly_answers(table: Table, texts: Collection[str], others: int) -> bool:
    """Whether most columns are words on a scale, or words that another column has too."""
    if len(texts) < LEAST_QUESTIONS or len(texts) <= others:
        return False
    levels = [tuple(factorize(table.columns[name])[1]) for name in texts]
    shared = Counter(levels)
    answers = sum(
        len(each) <= MOST_ANSWERS and (shared[each] > 1 or bool(scale_of(each))) for each in levels
    )
    return answers >= LEAST_QUESTIONS and 2 * answers > len(texts) + others


def holds_ticks(table: Table, name: str) -> bool:
    """Whether cells such as "3,4" list the boxes that were ticked.

    Unlike decimals, they ascend, and unlike halves, they end in several ways.
    """
    column = table.columns[name][:5_000]
    if not isinstance(column, np.ndarray):
        cells = [cell.strip() for cell in column.unique()[:200].to_pylist() if cell]
    elif table.decimal == ",":  # they have been read as decimals
        cells = [cell.replace(".", ",") for cell in as_texts(np.unique(column)[:200])]
    else:
        return False
    if not all(map(_TICKS.fullmatch, filter(None, cells))):
        return False
    ticks = [list(map(int, re.findall(r"\d+", cell))) for cell in cells]
    lists = [each for each in ticks if len(each) > 1]
    if not lists or any(each != sorted(set(each)) for each in lists):
        return False
    boxes = {box for each in ticks for box in each}
    is_plain = max(map(len, lists)) > 2 or len({each[-1] for each in lists}) > 1
    has_singles = sum(len(each) == 1 for each in ticks) >= 2
    return is_plain and has_singles and len(lists) >= 3 and max(boxes) <= len(boxes) + 1


def platform_columns(table: Table) -> set[str]:
    """Those that tell how a survey was taken. One such name alone could be anything."""
    plain = {name: words_of(name).replace(" ", "") for name in table.columns}
    found = {name for name in plain if _PLATFORM.fullmatch(plain[name])}
    is_sure = any(_SURELY_PLATFORM.fullmatch(plain[name]) for name in found)
    return found if is_sure and len(found) >= LEAST_OF_PLATFORM else set()
