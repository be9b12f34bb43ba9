"""The wording of questions and the labels of answers, which SPSS's and Stata's files keep."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..columns.answers import Scale, is_no_answer, scale_of
from .table import Table, unique_names


def with_codebook(
    table: Table,
    questions: Mapping[str, str | None],
    answers: Mapping[str, Mapping[Any, str]],
    measures: Mapping[str, str] | None = None,
) -> Table:
    """A variable is nominal if its values are all labelled, and nothing puts them in order.

    SPSS calls most variables nominal unless it is told otherwise, so the labels count too.
    """
    table = replace(table, questions={}, answers={}, nominal=frozenset())
    for given, name in zip(questions, unique_names(list(questions))):
        if questions[given]:
            table.questions[name] = " ".join(str(questions[given]).split())
        column = table.columns.get(name)
        if not (answers.get(given) and isinstance(column, np.ndarray)):
            continue
        labels = _codes_by_label(answers[given])
        table.answers[name] = labels
        codes_in_use = np.unique(column[~np.isnan(column)])
        is_labelled = np.isin(codes_in_use, list(map(float, answers[given]))).all()
        is_ordered = (measures or {}).get(given) in ("ordinal", "scale") or scale_of(labels)
        if is_labelled and len(codes_in_use) > 2 and not is_ordered:
            table.nominal |= {name}
    return table


def _codes_by_label(labels: Mapping[Any, str]) -> Scale:
    """Several codes may be labelled "Refused". Each needs an entry, to count as missing."""
    pairs = [(str(text), float(code)) for code, text in sorted(labels.items())]
    codes = dict(pairs)
    repeats = ((text, code) for text, code in pairs if codes[text] != code and is_no_answer(text))
    return codes | {f"{code:.15g} {text}": code for text, code in repeats}
