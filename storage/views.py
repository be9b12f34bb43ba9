"""The public views, for building queries on them."""

from typing import Any

from sqlalchemy import Boolean, DateTime, TableClause, column, table

from ..common.base import InputError, listed

RUN_COLUMNS = "study run_id dataset dataset_version preprocess metric clusterer params seed"
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("at_edge", "hit", "says_one", "is_answer"), Boolean()),
    **dict.fromkeys(("started_at", "finished_at", "requested_at"), DateTime()),
    **dict.fromkeys(("made_at", "created_at", "described_at", "written_at"), DateTime()),
}


def _view(name: str, columns: str) -> TableClause:
    return table(name, *(column(each, _TYPES.get(each)) for each in columns.split()))


v_runs = _view(
    "v_runs",
    f"""{RUN_COLUMNS} status started_at finished_at seconds error k_min k_max true_k accepted_k
    n_rows n_columns rows_left_out sweep_id roles notes libraries spec requested_at
    recommendation_id""",
)
v_partitions = _view(
    "v_partitions", f"{RUN_COLUMNS} partition_id k achieved_k sizes noise_share setting"
)
v_scores = _view(
    "v_scores",
    f"""{RUN_COLUMNS} partition_id k measure options value se sample_size reason kind better
    achieved_k noise_share details setting measure_version curve_id""",
)
PICK_COLUMNS = f"""{RUN_COLUMNS} criterion rule options k k_min k_max at_edge true_k hit note
    measure says_one sizes confidence accepted_k"""
# What whichk itself needs to show a pick, time it, or make it again under another rule.
PICK_WORKINGS = """curve_id setting measure_version seconds rule_params k_values min_k
    recommendation pick_key"""
v_picks = _view("v_picks", f"{PICK_COLUMNS} {PICK_WORKINGS}")
v_pick_history = _view(
    "v_pick_history", f"{PICK_COLUMNS} {PICK_WORKINGS} request_id made_at source_hash"
)
v_levels = _view(
    "v_levels",
    f"""{RUN_COLUMNS} level is_answer k confidence made_by sizes adjusted_rand k_min k_max
    seconds""",
)
v_clusters = _view(
    "v_clusters",
    f"""{RUN_COLUMNS} level k setting cluster name description size stability verdict certainty
    outlier_share described_at""",
)
v_axioms = _view(
    "v_axioms",
    "measure options axiom verdict instances counterexample note dataset_version measure_version",
)
v_studies = _view("v_studies", "study created_at tag")
v_requests = _view(
    "v_requests", "study run_id dataset request_id requested_at author git_commit path"
)
v_factors = _view("v_factors", "study run_id dataset factor value number")
v_notes = _view("v_notes", "study run_id author written_at note")

# Which rows of the tables are current. The public views are made from these.
current_runs = _view(
    "current_runs",
    """id study_id dataset question started_at request_id sweep_id preparation_id status true_k
    accepted_k other_request_id""",
)
current_picks = _view("current_picks", "run_id request_id key")
current_curves = _view("current_curves", "run_id curve_id k_min k_max")


def chosen(value: Any, name: str) -> list[Any]:
    """A filter's values. None means all, and an empty list is refused so that it never does."""
    if value is not None and not listed(value):
        raise InputError(f"The list given for {name} is empty. Leave it out to choose all.")
    return listed(value)
