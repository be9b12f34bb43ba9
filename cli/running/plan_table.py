"""The table of `whichk run --plan`: a line for each run, or for each group of many."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ...common.base import canonical
from ...common.wording import counted, number_text
from ...measures.settings import k_of
from ...runner.planning.limits import GIGABYTE
from ...runner.planning.work import Work
from ..common import note
from ..showing.tables import wants_records, write_records

Record = dict[str, Any]

MOST_LINES = 20
GROUPINGS = (  # the first that leaves few enough lines is taken
    ("dataset", "preprocess", "clusterer"),
    ("dataset", "clusterer"),
    ("dataset",),
    ("preprocess", "clusterer"),
    ("clusterer",),
    (),
)
SUMMED = ("fits_stored", "values_stored", "values_to_compute", "core_seconds")
SPANNED = ("rows", "columns", "measures")


def show_works(args: Namespace, works: Sequence[Work], free: float) -> None:
    records = _records(works, free)
    is_summary = len(records) > MOST_LINES and not wants_records(args)
    lines = _grouped(records) if is_summary else records
    alike = _telling_nothing(records)
    write_records(args, lines, [name for name in lines[0] if name not in alike])
    if len(records) > 1:
        whole = _together(records)
        note(
            f"In all, {counted(len(records), 'run')} with "
            f"{counted(whole['values_to_compute'], 'value')} to compute, in roughly "
            f"{number_text(whole['core_seconds'], 2)} core seconds."
        )
    if is_summary:
        top = max(records, key=lambda each: each["memory_gb"])
        too_large = sum(not each["fits_in_memory"] for each in records)
        note(
            (f"{counted(too_large, 'run')} will not fit in memory. " if too_large else "")
            + f"The most memory goes to {top['clusterer']} on {top['dataset']}. "
            "(N) stands for N values; --format csv lists every run."
        )
    note(f"Memory is beside the data; {free / GIGABYTE:.1f} GB is free. Nothing was run.")


def _records(works: Sequence[Work], free: float) -> list[Record]:
    """A value that several runs need is counted as the first one's to compute."""
    records = []
    claimed: dict[tuple[str, str], set[int]] = {}
    for work in works:
        run, missing, need = work.run, work.missing(), sum(work.memory.values())
        own = 0
        for curve, ks in missing.items():
            earlier = claimed.setdefault((run.sweep.key, curve), set())
            own += len(set(ks) - earlier)
            earlier.update(ks)
        records.append(
            {
                "dataset": run.dataset,
                "rows": len(run.preparation.dataset.kept),
                "columns": len(run.preparation.dataset.columns),
                "preprocess": run.preparation.preprocess,
                "metric": run.preparation.metric,
                "clusterer": run.sweep.clusterer,
                "params": canonical(run.sweep.params),
                "seed": run.sweep.seed,
                "k": f"{run.k_min}..{run.k_max}",
                "measures": len(work.wanted),
                "fits_stored": sum(k_of(each) in work.ks for each in run.sweep.partitions),
                "values_stored": sum(map(len, work.wanted.values()))
                - sum(map(len, missing.values())),
                "values_to_compute": own,
                "memory_gb": round(need / GIGABYTE, 3),
                "fits_in_memory": need <= free,
                "core_seconds": _roughly(work.seconds_left()),
            }
        )
    return records


def _telling_nothing(records: list[Record]) -> list[str]:
    """Settings that tell no two runs apart, and are left out of the table."""

    def count(*names: str) -> int:
        return len({tuple(each[name] for name in names) for each in records})

    follows = {"metric": "dataset", "params": "clusterer"}
    return [name for name, other in follows.items() if count(name, other) == count(other)]


def _grouped(records: list[Record]) -> list[Record]:
    for names in GROUPINGS:
        groups: dict[tuple[Any, ...], list[Record]] = {}
        for record in records:
            groups.setdefault(tuple(record[name] for name in names), []).append(record)
        if len(groups) <= MOST_LINES:
            break
    return list(map(_together, groups.values()))


def _together(records: list[Record]) -> Record:
    """Several runs as one line, with their total work and their largest memory."""
    line: Record = {"runs": len(records)}
    for name in records[0]:
        values = [each[name] for each in records]
        if name in SUMMED:
            line[name] = sum(values)
        elif name == "memory_gb":
            line[name] = max(values)
        elif name == "fits_in_memory":
            line[name] = all(values)
        elif len(distinct := set(values)) == 1:
            line[name] = str(values[0])
        else:
            span = f"{min(values)}..{max(values)}"
            line[name] = span if name in SPANNED else f"({len(distinct):,})"
    return line | {"core_seconds": _roughly(line["core_seconds"])}


def _roughly(seconds: float) -> float:
    return float(f"{seconds:.2g}")
