"""The measures themselves: which track an external one, and which obey the axioms."""

import json
from collections import defaultdict
from collections.abc import Sequence

from matplotlib.colors import ListedColormap

from ...common.base import InputError, unknown
from ...query.listings import Records
from ...query.naming import distinct_names
from ...query.surrogates import DATA, ranked
from .. import style
from ..style import Picture
from ..wording import fixed
from .grids import grid

MEAN = "mean of all"
VERDICTS = {
    "holds": (0.0, "✓"),
    "fails": (1.0, "✗"),
    "no_witness": (0.5, "?"),
    "not_applicable": (None, "–"),
}


def surrogates(records: Records, names: Sequence[str] = ()) -> Picture:
    """From the `correlations` view of `query.surrogates`."""
    for name in set(names).difference(known := {row["measure"] for row in records}):
        raise unknown("measure", name, sorted(known))
    records = [row for row in records if not names or row["measure"] in names]
    if not (ranking := ranked(records)):
        raise InputError("No correlation is defined: that needs 3 partitions whose values differ.")
    data = list(dict.fromkeys(tuple(row[name] for name in DATA) for row in records))
    described = [
        (name, {"version": version[:6], "preprocess": steps, "metric": metric})
        for name, version, steps, metric in data
    ]
    columns = dict(zip(data, distinct_names(described)))
    by_series: dict[tuple[str, str], dict[str, float | None]] = defaultdict(dict)
    for row in records:
        column = columns[tuple(row[name] for name in DATA)]
        by_series[row["measure"], row["distance"]][column] = row["correlation"]
    cells = {}
    for row in ranking:
        measure, values = row["measure"], by_series[row["measure"], row["distance"]]
        differs = any(other != values for (name, _), other in by_series.items() if name == measure)
        name = f"{measure} ({row['distance']})" if differs else measure
        for column, value in {**values, MEAN: row["correlation"]}.items():
            cells[name, column] = (value, fixed(value))
    rows = list(dict.fromkeys(name for name, _ in cells))
    shown = [*columns.values(), MEAN] if len(columns) > 1 else list(columns.values())
    figure, _, image = grid(cells, rows, shown, style.TWO_WAYS, low=-1)
    style.colour_bar(figure, image, "Correlation", shares=False)
    note = (
        f"{records[0]['method'].title()} correlation over each dataset's partitions, signed so "
        f"that positive is good. The best is {rows[0]}, with {fixed(ranking[0]['correlation'])}."
    )
    return style.captioned(figure, f"What tracks {records[0]['external']}", note)


def axioms(records: Records) -> Picture:
    """From rows of v_axioms."""
    if not records:
        raise InputError("No verdicts are stored. Make some with `whichk axioms`.")
    keys = [(row["measure"], row["options"], row["dataset_version"]) for row in records]
    subjects = list(dict.fromkeys(keys))
    described = [
        (name, {**json.loads(options), "data": (data or "generated")[:9]})
        for name, options, data in subjects
    ]
    names = dict(zip(subjects, distinct_names(described)))
    cells = {
        (names[key], row["axiom"]): VERDICTS[row["verdict"]] for key, row in zip(keys, records)
    }
    # Internal and external measures have different axioms, so each kind makes a block.
    tested = {name: [axiom for row, axiom in cells if row == name] for name in names.values()}
    rows = sorted(tested, key=lambda name: (len(tested[name]), tested[name]))
    columns = list(dict.fromkeys(axiom for name in rows for axiom in tested[name]))
    colours = ListedColormap(["#cfe5f3", style.RULE, style.ORANGE])
    figure, _, _ = grid(cells, rows, columns, colours)
    note = (
        "✓ no instance broke it    ✗ a counterexample is stored    ? undecided    – does not apply"
    )
    return style.captioned(figure, "Which measures obey which axioms", note)
