"""The everyday questions, answered as lists of records, in the same order on every database."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from ..common.base import InputError, Score, canonical, listed, unknown
from ..measures.rules import Curve, Pick, Rule, apply_rule, majority, make_rule
from ..measures.settings import Setting, as_setting
from ..storage import schema as s
from ..storage.authors import load_author_lists, load_authors
from ..storage.database import Database, may_read
from ..storage.records import DONE, MAJORITY, RECOMMENDED, RunRecord, accepted_ks
from ..storage.rows import BATCH, in_batches, rows
from ..storage.views import (
    PICK_COLUMNS,
    v_axioms,
    v_levels,
    v_notes,
    v_partitions,
    v_pick_history,
    v_picks,
    v_runs,
    v_scores,
    v_studies,
)
from .filters import filtered
from .settings import differing_settings

Records = list[dict[str, Any]]

PICK_FIELDS = [*PICK_COLUMNS.split(), "setting", "measure_version"]  # those that users are given


def picks(db: Database, rules: Mapping[str, Any] | None = None, **filters: Any) -> Records:
    """Rows of v_picks. `rules` gives some criteria another rule, applied to the stored values."""
    with db.reading() as connection:
        query = filtered(connection, v_picks, select(v_picks), **filters)
        # Under new rules the majority needs its voters, whichever criteria are shown.
        if shown := listed(filters.pop("criterion", None) if rules else None):
            query = filtered(connection, v_picks, select(v_picks), **filters)
        found = rows(connection, query)
        if listed(filters.get("run")):
            found += _shared_recommendations(connection, found, filters)
        if rules:
            _apply_rules(connection, found, rules)
    return _in_order([row for row in found if not shown or row["criterion"] in shown])


def _shared_recommendations(
    connection: Connection, found: Records, filters: Mapping[str, Any]
) -> Records:
    """Those of the chosen runs that v_picks shows with another run, which shares them."""
    c, shown = v_pick_history.c, {row["recommendation"] for row in found}
    query = select(*c[tuple(v_picks.c.keys())]).where(c.criterion == RECOMMENDED)
    query = filtered(connection, v_pick_history, query.order_by(c.made_at), **filters)
    latest = {row["run_id"]: row for row in rows(connection, query)}.values()
    distinct = {row["recommendation"]: row for row in reversed(latest)}
    return [row for summary, row in distinct.items() if summary not in shown]


def requested_picks(db: Database, request_ids: Sequence[int]) -> Records:
    """The picks that these requests made, whether or not their runs have wider ones."""
    found: dict[tuple[Any, ...], dict[str, Any]] = {}
    with db.reading() as connection:
        for batch in in_batches(request_ids):
            some = v_pick_history.c.request_id.in_(batch)
            query = select(v_pick_history).where(some).order_by(v_pick_history.c.run_id)
            for row in rows(connection, query):
                # A recommendation is given once, however many clusterers' runs share it.
                owner = row["recommendation"] or row["run_id"]
                subject = "study", "dataset", "criterion", "rule", "options", "k_min", "k_max"
                found.setdefault((owner, *(row[name] for name in subject)), row)
    return _in_order(list(found.values()))


def pick_history(db: Database, **filters: Any) -> Records:
    """Rows of v_pick_history, from the first made to the last."""
    columns = v_pick_history.c[("made_at", "request_id", *PICK_FIELDS, "source_hash")]
    with db.reading() as connection:
        found = rows(connection, filtered(connection, v_pick_history, select(*columns), **filters))
    return sorted(_in_order(found), key=lambda row: (row["made_at"], row["request_id"]))


def for_users(picks: Records) -> Records:
    return [{name: row[name] for name in PICK_FIELDS} for row in picks]


def _in_order(picks: Records) -> Records:
    def place(row: dict[str, Any]) -> tuple[Any, ...]:
        named = row["criterion"], row["rule"], row["options"], row["measure_version"] or ""
        return row["run_id"], row["criterion"] != RECOMMENDED, *named

    return sorted(picks, key=place)


def _apply_rules(connection: Connection, found: Records, rules: Mapping[str, Any]) -> None:
    if not isinstance(rules, Mapping):
        raise InputError("rules maps a criterion to a rule, as in {'gap': 'max'}.")
    with_curves = [row for row in found if row["curve_id"]]
    for name in rules.keys() - (known := {row["criterion"] for row in with_curves}):
        raise unknown("criterion with stored values", name, sorted(known))
    for row in with_curves:
        if row["criterion"] in rules:
            _pick_again(connection, row, rules[row["criterion"]])
    by_run = defaultdict(list)
    for row in with_curves:
        by_run[row["run_id"]].append(row)
    for row in found:
        if row["criterion"] == MAJORITY:
            voters = json.loads(row["options"])["voters"]
            votes = {
                r["criterion"]: r["k"] for r in by_run[row["run_id"]] if r["criterion"] in voters
            }
            _replace_pick(
                row, majority(list(votes.values()), row["k_max"]), _sizes(connection, row)
            )


def _pick_again(connection: Connection, row: dict[str, Any], wanted: Any) -> None:
    stored_rule = Rule(row["rule"], json.loads(row["rule_params"]))
    rule, c = make_rule(wanted, stored_rule), v_scores.c
    below, above = rule.reach
    query = select(v_scores).filter_by(run_id=row["run_id"], curve_id=row["curve_id"])
    stored = rows(connection, query.where(c.k.between(row["k_min"] - below, row["k_max"] + above)))
    scores = {
        as_setting(each["k"], each["setting"]): Score(
            each["value"],
            each["se"],
            each["sample_size"],
            each["reason"],
            json.loads(each["details"] or "null"),
        )
        for each in stored
    }
    only, least_k = json.loads(row["k_values"] or "null"), row["min_k"]
    curve = Curve.of(scores, row["k_min"], row["k_max"], stored[0]["better"], only)
    sizes = _sizes(connection, row)
    _replace_pick(row, apply_rule(rule, curve, sizes, least_k), sizes)
    options = canonical(rule.with_options(json.loads(stored[0]["options"])))
    splits_noise = stored_rule.says_one(least_k) and not row["says_one"]
    says_one = row["k"] == 1 or (rule.says_one(least_k) and not splits_noise)
    row.update(rule=rule.name, options=options, says_one=says_one)


def _sizes(connection: Connection, row: dict[str, Any]) -> dict[Setting, list[int]]:
    """The cluster sizes of the run's partitions, by setting."""
    query = select(*v_partitions.c["k", "setting", "sizes"]).filter_by(run_id=row["run_id"])
    sizes = {as_setting(k, name): json.loads(text) for k, name, text in connection.execute(query)}
    if row["sizes"]:
        sizes[as_setting(row["k"], row["setting"])] = json.loads(row["sizes"])
    return sizes


def _replace_pick(row: dict[str, Any], pick: Pick, sizes: Mapping[Setting, list[int]]) -> None:
    own = sizes.get(as_setting(pick.k or 0, pick.setting))
    row.update(vars(pick), sizes=own and canonical(own))
    if row["accepted_k"]:
        row["hit"] = pick.k in accepted_ks(row["accepted_k"])


def scores(db: Database, details: bool = False, **filters: Any) -> Records:
    """Rows of v_scores."""
    left_out = ("curve_id",) if details else ("curve_id", "details")
    columns = [each for each in v_scores.c if each.name not in left_out]
    with db.reading() as connection:
        found = rows(connection, filtered(connection, v_scores, select(*columns), **filters))

    def place(row: dict[str, Any]) -> tuple[Any, ...]:
        curve = row["run_id"], row["measure"], row["options"], row["measure_version"] or ""
        return *curve, row["k"], row["setting"] or ""

    return sorted(found, key=place)


def runs(db: Database, *also: str, **filters: Any) -> Records:
    """Rows of v_runs. The long or internal columns are left out, but for those in `also`."""
    left_out = {"roles", "libraries", "spec", "recommendation_id"}.difference(also)
    columns = [each for each in v_runs.c if each.name not in left_out]
    query = select(*columns).order_by(v_runs.c.run_id)
    with db.reading() as connection:
        return rows(connection, filtered(connection, v_runs, query, **filters))


def described_runs(db: Database, *also: str, **filters: Any) -> Records:
    """The same, with the settings in which they differ, their authors and their notes."""
    found, written = runs(db, "spec", *also, **filters), defaultdict(list)
    with db.reading() as connection:
        few = [run["run_id"] for run in found] if len(found) <= BATCH else None
        authors = load_authors(connection, few)
    for each in notes(db):
        written[each["run_id"]].append(each["note"])
    for run in found:
        run["spec"] = json.loads(run["spec"])
    for run, settings in zip(found, differing_settings(found)):
        del run["spec"]
        run["settings"], run["author"] = settings or None, authors.get(run["run_id"])
        run["note"] = " | ".join(written.get(run["run_id"], ())) or None
    return found


def notes(db: Database, **filters: Any) -> Records:
    """Rows of v_notes: those on the chosen runs and on their studies, from the first written."""
    with db.reading() as connection:
        if not may_read(connection, v_notes):
            return []
        found = rows(connection, select(v_notes).order_by(v_notes.c.written_at))
    if not found or not any(filters.values()):
        return found
    chosen = {(run["study"], at) for run in runs(db, **filters) for at in (run["run_id"], None)}
    return [each for each in found if (each["study"], each["run_id"]) in chosen]


def levels(db: Database, **filters: Any) -> Records:
    """Rows of v_levels."""
    query = select(v_levels).order_by(*v_levels.c["run_id", "level"])
    with db.reading() as connection:
        return rows(connection, filtered(connection, v_levels, query, **filters))


def studies_with_rows(db: Database, runs: Sequence[RunRecord]) -> list[str]:
    """Those that hold rows of these runs' data, in any version: known by content, path or name."""
    same_data = (
        s.datasets.c.version.in_({run.preparation.dataset.version for run in runs})
        | s.requests.c.path.in_({run.request.path for run in runs})
        | s.runs.c.dataset.in_({run.dataset for run in runs})
        & s.studies.c.name.in_({run.study for run in runs})
    )
    tables = s.studies.join(s.runs).join(s.requests).join(s.preparations).join(s.datasets)
    query = select(s.studies.c.name).select_from(tables).distinct()
    with db.reading() as connection:
        return sorted(connection.scalars(query.where(s.preparations.c.stores_rows, same_data)))


def studies(db: Database, **filters: Any) -> Records:
    """With filters, only those that have such runs, and only such runs are counted."""
    c = v_runs.c
    with db.reading() as connection:
        query = select(*c["study", "run_id", "status", "dataset"])
        found = rows(connection, filtered(connection, v_runs, query, **filters))
        tagged = connection.execute(select(v_studies).order_by(v_studies.c.created_at)).all()
        authors = load_author_lists(connection)
    runs_of, written = defaultdict(list), [each for each in notes(db) if not each["run_id"]]
    for run in found:
        runs_of[run["study"]].append(run)

    def described(study: str, created: Any) -> dict[str, Any]:
        own = runs_of[study]
        names = {name for run in own for name in authors.get(run["run_id"], ())}
        return {
            "study": study,
            "runs": len(own),
            "done": sum(run["status"] == DONE for run in own),
            "datasets": len({run["dataset"] for run in own}),
            "created_at": created,
            "tags": ", ".join(sorted(row.tag for row in tagged if row.study == study and row.tag)),
            "author": ", ".join(sorted(names)) or None,
            "note": " | ".join(each["note"] for each in written if each["study"] == study) or None,
        }

    every = [described(*each) for each in dict.fromkeys(row[:2] for row in tagged)]
    return [each for each in every if each["runs"] or not any(filters.values())]


def axioms(db: Database, measure: Any = None) -> Records:
    with db.reading() as connection:
        found = rows(connection, filtered(connection, v_axioms, select(v_axioms), measure=measure))
    return sorted(
        found, key=lambda r: (r["measure"], r["options"], r["dataset_version"] or "", r["axiom"])
    )
