"""From a table of mixed columns to a matrix of numbers."""

from dataclasses import replace

import numpy as np

from ...common.base import Floats, InputError, listed, suggestion
from ...common.wording import listing, quoted
from ...geometry.metrics import get_metric
from ..finishing import near_duplicates_note
from ..imported.distances import from_pairs
from ..matrix import Matrix, stacked
from ..readers.dates import as_days
from ..readers.table import BadCells, Table, are_whole, as_typed, factorize, find_names
from ..readers.units import require_same_unit, unit_of
from ..spec import DatasetSpec
from .answers import Scale, off_scale, plain_answer
from .contents import MOST_CATEGORIES
from .missing import (
    Codes,
    codes_by_column,
    declared_codes,
    left_out_note,
    without_numbers,
    without_words,
)
from .pivoting import long_table_note
from .recipe import Recipe
from .roles import Roles, assign_roles


def select_columns(
    table: Table, spec: DatasetSpec, metric: str, has_labels: bool = False, guess: bool = True
) -> Matrix:
    if not get_metric(metric).has_coordinates:
        return _distance_matrix(table, spec)
    codes = codes_by_column(declared_codes(spec.missing_values), table.columns)
    codes = _with_labelled_codes(codes, table)
    as_read, table = table, without_words(table, codes)
    roles = assign_roles(table, spec, metric, has_labels, guess)
    table = without_numbers(table, {name: codes[name] for name in codes if name != roles.id})
    levels = {name: factorize(table.columns[name])[1] for name in sorted(roles.encoded)}
    for name, values in levels.items():
        if not 0 < len(values) <= MOST_CATEGORIES:
            raise InputError(
                f"Column {name!r} has {len(values):,} different values, and from 1 to "
                f"{MOST_CATEGORIES:,} can be encoded. Group them, or leave the column out."
            )
        roles.notes += near_duplicates_note(f"In {name}, the values", values)
    if levels:
        roles.notes.append(f"Encoded as categories: {listing(list(levels))}.")
    if roles.scales:
        roles.notes.append(
            f"Read as scales, in the order of their answers: {listing(list(roles.scales))}."
        )
    if not (roles.id or spec.pivot or spec.features):
        roles.notes += long_table_note(table, roles.repeated)
    if roles.id and not spec.transpose and roles.id.lower().startswith(("gene", "probe")):
        roles.notes.append("Each gene is a row. To cluster samples, add dataset.transpose=true.")
    if spec.date_format and not roles.days:
        raise InputError("dataset.date_format has no effect without dataset.days.")
    matrix = _gather(table, roles, levels, dict.fromkeys(roles.days, spec.date_format))
    if unanswered := [name for name in _with_labelled_codes({}, table) if name in roles.features]:
        matrix.notes.append(
            f'Labels such as "Don\'t know" count as blank in {listing(unanswered)}.'
        )
        matrix.codes = {name: codes[name] for name in unanswered}
    matrix.prose = as_read.ids(roles.prose) if roles.prose else None
    return _named(matrix, as_read, roles.id)


def _with_labelled_codes(codes: Codes, table: Table) -> Codes:
    """With the numbers that a codebook calls "Don't know" or the like, except among categories."""
    scales = (name for name in table.answers if name in table.columns and name not in table.nominal)
    labelled = {name: [f"{c:.15g}" for c in off_scale(table.answers[name])] for name in scales}
    return codes | {name: codes.get(name, []) + own for name, own in labelled.items() if own}


def select_like(table: Table, recipe: Recipe) -> Matrix:
    """The columns that an earlier dataset used, from a table of new rows."""
    names, inputs = recipe.names, recipe.inputs
    if names is None:
        spec = DatasetSpec(missing_values=recipe.missing_values)
        return select_columns(table, spec, "euclidean")
    if not table.has_header:
        given = inputs if len(inputs) == len(table.columns) else names
        if len(given) != len(table.columns):
            raise InputError(f"The new rows need the {len(names):,} columns {listing(names)}.")
        titles = dict(zip(given, table.columns))
    else:
        titles = {}
        for name in dict.fromkeys([*names, *listed(recipe.id)]):
            try:
                titles[name] = table.find(name)
            except InputError:
                if name in names:
                    spare = [each for each in table.columns if each not in names]
                    advice = " ".join([suggestion(name, spare) if spare else "", *table.notes])
                    raise InputError(
                        f"The new rows lack the column {name!r}. {advice}".strip()
                    ) from None
    columns = {name: table.columns[titles[name]] for name in names}
    features = replace(table, columns=columns, decimal=table.decimal or recipe.decimal)
    declared = codes_by_column(recipe.missing_values, [*inputs, *names])
    codes: Codes = {name: declared[name] for name in names if name in declared}
    features = without_numbers(without_words(features, codes), codes)
    formats: dict[str, str | None] = dict(recipe.date_formats)
    worded = (name for name in recipe.answers if name not in recipe.levels)
    roles = Roles(features=names, scales={name: recipe.answers[name] for name in worded})
    notes: list[str] = []
    while True:
        try:
            matrix = _gather(features, roles, recipe.levels, formats, recipe.units)
            break
        except BadCells as bad:
            if 2 * len(bad.rows) > features.n:  # then the column is at fault, not some rows
                raise
            cells = as_typed(features.columns[bad.column].take(bad.rows))
            faults = [f"{bad.column} is {quoted(cell)}" for cell in cells]
            notes.append(left_out_note(features.places[bad.rows], faults))
            features = features.take(np.delete(np.arange(features.n), bad.rows))
    matrix = replace(matrix, unused=features.only(()), notes=matrix.notes + notes)
    if recipe.id not in titles:
        return _named(matrix, table, None)
    return replace(matrix, ids=table.ids(titles[recipe.id]), id_name=recipe.id)


def _gather(
    table: Table,
    roles: Roles,
    levels: dict[str, list[str]],
    date_formats: dict[str, str | None],
    earlier_units: dict[str, str] | None = None,
) -> Matrix:
    notes, units, formats = table.notes + roles.notes, {}, {}

    def feature(name: str) -> Floats:
        if name in date_formats:
            days, formats[name] = as_days(table, name, date_formats[name])
            return days
        if name in roles.scales and not table.is_numeric(name):
            return _on_scale(table, name, roles.scales[name], notes)
        if name not in levels:
            numbers = table.numbers(name)
            if unit := unit_of(table, name, numbers):
                units[name] = unit
            if earlier_units is not None:
                require_same_unit(name, earlier_units.get(name), unit, numbers)
            return numbers
        codes, values = factorize(table.columns[name])
        known = {level: code for code, level in enumerate(levels[name])}
        if unseen := [value for value in values if value not in known]:
            notes.append(f"New values of {name} match no known category: {listing(unseen)}.")
        return np.array([*(known.get(value, -1) for value in values), np.nan])[codes]

    by_column, answers = roles.by_column(table), table.answers | roles.scales
    unused = [n for n, role in by_column.items() if role in ("ignored", "label") or n == roles.text]
    return Matrix(
        values=stacked([feature(name) for name in roles.features]),
        names=roles.features,
        levels=levels,
        answers={n: own for n in roles.features if (own := answers.get(n))},
        questions={n: table.questions[n] for n in roles.features if n in table.questions},
        scales=list(roles.scales),
        is_worded=roles.is_worded,
        units=units,
        labels=table.columns[roles.labels[0]] if roles.labels else None,
        labelings={name: table.columns[name] for name in roles.labels},
        date_formats=formats,
        roles=by_column,
        unused=table.only(unused),
        text_column=roles.text,
        notes=notes,
    )


def _on_scale(table: Table, name: str, scale: Scale, notes: list[str]) -> Floats:
    codes, answers = factorize(table.columns[name])
    numbers = {plain_answer(answer): number for answer, number in scale.items()}
    if others := [each for each in answers if plain_answer(each) not in numbers]:
        notes.append(f"In {name}, these are off the scale and count as blank: {listing(others)}.")
    return np.array([*(numbers.get(plain_answer(each), np.nan) for each in answers), np.nan])[codes]


def _named(matrix: Matrix, table: Table, id_column: str | None) -> Matrix:
    """The matrix with ids from that column, or else from the table's index."""
    if id_column is None and table.index is None:
        return matrix
    id_name = id_column or (table.index and table.index[0]) or "index"
    return replace(matrix, ids=table.ids(id_column), id_name=id_name)


def _distance_matrix(table: Table, spec: DatasetSpec) -> Matrix:
    """A square table, whose rows and columns may have names."""
    labels = find_names(spec.label or None, table.columns)
    apart = {*labels, *find_names(spec.ignore, table.columns)}
    names = [name for name in table.columns if name not in apart]
    id_name = table.find(spec.id) if spec.id else None
    texts = [name for name in names if not table.is_numeric(name)]
    names = [name for name in names if name != id_name and name not in texts]
    if id_name is None and len(names) == table.n + 1:
        id_name = names.pop(0)
    id_name = id_name or next((n for n in texts if len(set(table.texts(n))) == table.n), None)
    is_numbered = not texts and len(names) == 3 and table.n > 4
    if is_numbered and all(are_whole(table.parse(name)[0] * 1.0) for name in names[:2]):
        texts, names = names[:2], names[2:]
    if len(texts) >= 2 and len(names) == 1 and not (labels or spec.id):
        first, second = (np.take(table.ids(name), table.places).tolist() for name in texts[:2])
        return from_pairs(first, second, table.numbers(names[0]))
    if not names:
        raise InputError(
            "metric=precomputed needs a square matrix of distances, or a list of pairs with a "
            "distance each, and found neither."
        )
    if others := [name for name in texts if name != id_name]:
        table.notes.append(f"Left out {listing(others)}: text.")
    names_are_first = not table.has_header and table.n == len(names) + 1
    if names_are_first:
        ids = [table.ids(name)[table.places[0]] for name in names]
        table = replace(table.take(np.arange(1, table.n)), source=None, rows=None)
    elif id_name or table.index:
        input_ids = table.ids(id_name)
        ids = [input_ids[place] for place in table.places]
        names = ids if sorted(ids) == sorted(names) else names
    else:
        ids = names if table.has_header else []
    matrix = _gather(table, Roles(id_name, labels, names), {}, {})
    if (id_name or table.index) and not names_are_first:
        return _named(matrix, table, id_name)
    if len(ids) == table.n:
        at = dict(zip(table.places.tolist(), ids))
        matrix.ids, matrix.id_name = [at.get(i, "") for i in range(table.input_rows)], "id"
    return matrix
