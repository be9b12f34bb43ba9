"""Which internal measure tracks an external one, over the partitions of runs with known classes.

  whichk run experiment=surrogates                     the 432 algorithms, on generated data
  whichk surrogates --study surrogates                 each measure's correlation with AMI
  whichk surrogates --method spearman --floor 0.5      by ranks, among partitions with AMI > 0.5
  whichk surrogates --view best                        the measures ranked over all datasets
  whichk surrogates --view groups --by init            the mean AMI of each initialiser
  whichk surrogates --view tests --against aic         one guide against each other, in pairs

Correlations are signed so that positive is good. `own` scores each partition under its
algorithm's distance, and `common` scores all under the same one.

The study follows Vukićević, Delibašić, Jovanović, Suknović and Obradović, "Internal Evaluation
Measures as Proxies for External Indices in Clustering Gene Expression Data", IEEE BIBM 2011.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ...common.wording import counted, printable
from ...query.listings import Records
from ...query.surrogates import DATA, METHODS, VIEWS, ranked, surrogates
from ...storage.database import Database
from .. import common
from ..showing.tables import wants_records, write_records, write_rows

MEASURES_ACROSS = 8  # with more measures than this, and fewer datasets, the table is turned


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--view", choices=VIEWS, help="by default correlations, or groups if --by is given")
    add("--external", default="ami", metavar="MEASURE", help="the one to track; by default ami")
    add("--method", choices=METHODS, default="pearson", help="of correlation; by default pearson")
    add("--floor", type=float, help="only partitions whose external value is better than this")
    add("--by", metavar="SETTING", help="what forms the groups; by default evaluate")
    add("--against", metavar="GROUP", help="the group to test the others against; by default aic")
    common.add_query(parser)


def run(args: Namespace) -> None:
    view = args.view or ("tests" if args.against else "groups" if args.by else "correlations")
    names = "external", "method", "floor", "by", "against"
    arguments = {name: getattr(args, name) for name in names} | common.filters(args)
    records = surrogates(Database(args.db), view, **arguments)
    if wants_records(args) or view == "best":
        write_records(args, records)
        if not records:
            common.note(_verdict(records))
    else:
        _SHOW[view](args, records)


def _show_correlations(args: Namespace, records: Records) -> None:
    first, naming = records[0], _dataset_naming(records)
    _heading(f"{args.method.title()} correlation with {first['external']}; positive is good.")
    cells: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for row in records:
        cells[naming(row), row["measure"]][row["distance"]] = row["correlation"]
    shown = {key: _side_by_side(each) for key, each in cells.items()}
    if any("/" in text for text in shown.values()):
        print("Two figures: under each algorithm's own distance / under a common one.")
    _write_grid(args, shown, "measure")
    _heading(_verdict(ranked(records)), before="\n")


def _side_by_side(by_distance: dict[str, float | None]) -> str:
    """One figure where the distance makes no difference."""
    values = dict.fromkeys(by_distance.values())
    return " / ".join("    -" if each is None else f"{each:z5.2f}" for each in values)


def _verdict(ranking: Records) -> str:
    if not ranking:
        return "No correlation is defined: that needs at least 3 partitions whose values differ."
    best = ranking[0]
    if best["correlation"] <= 0:
        return "No measure is a surrogate here: none has a positive mean correlation."
    distances = defaultdict(list)
    for row in ranking:
        if row["rank"] == 1:
            distances[row["measure"]].append(row["distance"])
    names = [n if len(each) > 1 else f"{n} ({each[0]} distance)" for n, each in distances.items()]
    datasets = counted(best["datasets"], "dataset")
    return (
        f"Best surrogate: {' and '.join(names)}, "
        f"with a mean correlation of {best['correlation']:.3f} on {datasets}."
    )


def _show_groups(args: Namespace, records: Records) -> None:
    first, naming = records[0], _dataset_naming(records)
    _heading(f"Mean {first['external']} by {first['by']}.")
    cells = {(naming(row), row["group"]): f"{row['mean']:z.3f}" for row in records}
    _write_grid(args, cells, first["by"])


def _show_tests(args: Namespace, records: Records) -> None:
    first, naming = records[0], _dataset_naming(records)
    _heading(
        f"{first['external']} with {first['by']}={first['against']} minus that with each other, "
        "in pairs alike in the rest."
    )
    print("Wilcoxon's test, with Holm's correction in each dataset. Pairs are not independent.\n")
    names = ["mean_difference", "p", "p_holm"]
    rows = [
        [naming(row), row["group"], row["pairs"], *(f"{row[name]: z.4f}" for name in names)]
        for row in records
    ]
    write_rows(args, ["dataset", first["by"], "pairs", *names], rows)


def _heading(text: str, before: str = "") -> None:
    print(before + printable(text))


def _dataset_naming(records: Records) -> Callable[[dict[str, Any]], str]:
    """A dataset's name, with whatever else tells it from another of that name."""
    telling = [
        name
        for name in DATA[1:]
        if len({(row["dataset"], row[name]) for row in records})
        > len({row["dataset"] for row in records})
    ]

    def naming(row: dict[str, Any]) -> str:
        parts = (row[name][:8] if name == "dataset_version" else row[name] for name in telling)
        return " ".join([row["dataset"], *parts])

    return naming


def _write_grid(args: Namespace, cells: dict[tuple[str, str], str], across: str) -> None:
    """`cells` with a row for each dataset, unless that would be too wide."""
    corner, (down, top) = "dataset", (list(dict.fromkeys(side)) for side in zip(*cells))
    if len(top) > max(MEASURES_ACROSS, len(down)):
        corner, down, top = across, top, down
        cells = {(b, a): text for (a, b), text in cells.items()}
    print()
    write_rows(args, [corner, *top], [[a, *(cells.get((a, b)) for b in top)] for a in down])


_SHOW = {"correlations": _show_correlations, "groups": _show_groups, "tests": _show_tests}
