"""Which columns are features, which names the rows, which holds labels, and which are left out."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ...common.base import InputError, listed
from ...common.wording import listing
from ...geometry.metrics import get_metric
from ..readers.table import Table, find_names, is_pattern, words_of
from ..spec import DatasetSpec
from .answers import Scale, are_mostly_answers, holds_ticks, platform_columns, scales_of
from .contents import column_kind, has_few_values
from .prose import is_prose
from .weights import looks_like_weights

LEAST_EMBEDDING = 4  # shorter vectors are more likely to be coordinates among other measurements

_WHY = {
    "text": "text; dataset.encode makes categories count",
    "prose": "prose, which is no id; dataset.text describes the clusters with it",
    "date": "dates; dataset.days makes them count",
    "beside": "numbers beside an embedding; dataset.features overrides this",
    "empty": "empty",
    "id": "ids or row numbers; dataset.features overrides this",
    "code": "codes, not amounts; dataset.encode makes them count",
    "ticks": "lists of ticked answers; dataset.encode makes each list a category",
    "platform": "the survey platform's own; dataset.features overrides this",
    "weight": "sampling weights, it seems; dataset.weight applies them",
    "label": "class labels; dataset.label or dataset.features overrides this",
}


@dataclass
class Roles:
    id: str | None = None
    labels: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    encoded: set[str] = field(default_factory=set)  # the features that are categories
    days: set[str] = field(default_factory=set)  # and those that are dates
    scales: dict[str, Scale] = field(default_factory=dict)  # and those that are words in order
    is_worded: bool = False  # whether most columns are answers in words
    text: str | None = None
    prose: str | None = None  # a column of sentences that stands where an id would
    repeated: list[str] = field(default_factory=list)  # those that may name a long table's objects
    notes: list[str] = field(default_factory=list)

    def by_column(self, table: Table) -> dict[str, str]:
        given = {self.id: "id"} | dict.fromkeys(self.labels, "label")
        given |= dict.fromkeys(self.features, "feature")
        return {name: given.get(name, "ignored") for name in table.columns}


def assign_roles(
    table: Table, spec: DatasetSpec, metric: str, has_labels: bool = False, guess: bool = True
) -> Roles:
    """The roles that `spec` sets, and defaults for the other columns."""
    roles, declared = _declared_roles(table, spec)
    traits = get_metric(metric)
    encode_all = spec.encode is True or traits.mixed_columns or traits.compares_codes
    wants_label = spec.label is None and not has_labels
    is_indexed = table.index and table.index[0] and not is_prose(table.index[1])
    wants_id = spec.id is None and not is_indexed
    kinds = _guessed_kinds(table, declared) if guess else {}
    named_categories = set(roles.encoded)
    reads_scales = not (traits.compares_codes or spec.encode is True)
    if guess and reads_scales:
        chosen = [name for name in declared if declared[name] == "feature"]
        usable = [name for name in kinds if kinds[name] in ("text", "number")]
        candidates = chosen + (usable if spec.features is None else [])
        texts = [
            name for name in candidates if not (name in roles.encoded or table.is_numeric(name))
        ]
        roles.is_worded = are_mostly_answers(table, texts, len(candidates) - len(texts))
    encode_all = encode_all or roles.is_worded
    left_out = defaultdict(list)
    for name in table.columns:
        if declared.get(name) == "feature":
            roles.features.append(name)
            is_text = name in table.categories or not table.is_numeric(name)
            is_list = not spec.decimal and holds_ticks(table, name)
            if (is_text or is_list or name in table.nominal) and name not in roles.days:
                roles.encoded.add(name)
        if name in declared:
            continue
        kind = kinds.get(name, "number")
        if kind == "prose":
            roles.prose = roles.prose or name
        if kind == "label" and wants_label and not roles.labels:
            roles.labels = [name]
            roles.notes.append(guessed_label_note(name))
        elif kind == "id" and wants_id and roles.id is None and _can_name_rows(table, name):
            roles.id = name
        elif spec.features is not None:
            continue
        elif kind == "number":
            roles.features.append(name)
            roles.encoded |= {name} & table.nominal
        elif encode_all and kind in ("text", "code") and has_few_values(table, name):
            roles.features.append(name)
            roles.encoded.add(name)
        else:
            left_out[kind].append(name)
    if reads_scales and (roles.is_worded or traits.mixed_columns):
        roles.scales = scales_of(table, sorted(roles.encoded - named_categories - table.nominal))
        roles.encoded -= roles.scales.keys()
    roles.repeated = [*left_out.get("id", ()), *left_out.get("text", ())]
    roles.notes += [f"Left out {listing(names)}: {_WHY[kind]}." for kind, names in left_out.items()]
    if not roles.features:
        raise InputError(
            f"No column of numbers is left to cluster among {listing(list(table.columns))}. Name "
            "some with dataset.features, use metric=gower for categories, or check "
            "dataset.delimiter and dataset.header."
        )
    return roles


def _guessed_kinds(table: Table, declared: dict[str, str]) -> dict[str, str]:
    """What each other column holds, in the light of those around it."""
    embedded, platform, kinds = _embedding(table, declared), platform_columns(table), {}
    for position, name in enumerate(table.columns):
        if name in declared:
            continue
        kind = "number" if name in embedded else column_kind(table, name, position == 0)
        if kind == "number" and embedded and name not in embedded:
            kind = "beside"
        elif kind != "id" and name in platform:
            kind = "platform"
        elif kind == "number" and looks_like_weights(table, name):
            kind = "weight"
        kinds[name] = kind
    return kinds


def guessed_label_note(name: str) -> str:
    return (
        f"Column {name!r} is taken as the known classes, not as a feature; "
        "dataset.label or dataset.features overrides this."
    )


def _declared_roles(table: Table, spec: DatasetSpec) -> tuple[Roles, dict[str, str]]:
    """The roles that are set, and each such column's. A name takes precedence over a pattern."""
    for key in ("id", "label", "features", "ignore"):
        if getattr(spec, key) is True:
            raise InputError(f"dataset.{key} takes the name of a column, not true.")
    is_index = table.index is not None and spec.id == table.index[0]
    settings = {
        "id": (None if is_index else spec.id, "id"),
        "label": (spec.label, "label"),
        "text": (spec.text, "ignored"),
        "ignore": (spec.ignore, "ignored"),
        "encode": (spec.encode, "feature"),
        "days": (spec.days, "feature"),
        "features": (spec.features, "feature"),
    }
    known = table.columns.keys() | table.vectors.keys() if table.vectors else table.columns
    requests = [
        (key, role, each)
        for key, (setting, role) in settings.items()
        for each in ([] if isinstance(setting, bool) else listed(setting))
    ]
    declared: dict[str, str] = {}
    named: dict[str, list[str]] = defaultdict(list)
    for key, role, each in sorted(requests, key=lambda request: is_pattern(request[2], known)):
        for name in (
            n for found in find_names(each, known) for n in table.vectors.get(found, [found])
        ):
            may_share = key == "text" and declared.get(name) == "id"
            if declared.setdefault(name, role) == role or may_share:
                named[key].append(name)
            elif not is_pattern(each, known):
                raise InputError(f"Column {name!r} cannot be both {declared[name]} and {role}.")
    if spec.days is True:
        dates = (n for n in table.columns if n not in declared)
        named["days"] = [name for name in dates if column_kind(table, name, False) == "date"]
        declared |= dict.fromkeys(named["days"], "feature")
        if not named["days"]:
            raise InputError("dataset.days=true has no effect: no column holds dates.")
    if both := set(named["days"]) & set(named["encode"]):
        raise InputError(f"Column {min(both)!r} cannot be both days and categories.")

    def one(key: str) -> str | None:
        if len(named[key]) > 1:
            raise InputError(f"dataset.{key} takes one column, not {listing(named[key])}.")
        return next(iter(named[key]), None)

    encoded, days = set(named["encode"]), set(named["days"])
    in_order = find_names(spec.label or None, known)
    if vectors := [name for name in in_order if name in table.vectors]:
        raise InputError(f"Column {vectors[0]!r} holds vectors, so it cannot be dataset.label.")
    labels = [name for name in in_order if name in named["label"]]
    return Roles(one("id"), labels, encoded=encoded, days=days, text=one("text")), declared


def _embedding(table: Table, declared: dict[str, str]) -> set[str]:
    """The entries of vectors that make up most of the table, and so are what it is about."""
    long = (names for names in table.vectors.values() if len(names) >= LEAST_EMBEDDING)
    entries = {name for names in long for name in names if name not in declared}
    return entries if 2 * len(entries) > len(table.columns) else set()


def _can_name_rows(table: Table, name: str) -> bool:
    """An id such as store_id, which many rows share, does not tell them apart."""
    # In PLINK's files, FID names a family and IID an individual.
    if words_of(name) == "fid" and "iid" in map(words_of, table.columns):
        return False
    column = table.columns[name]
    distinct = np.unique(column) if isinstance(column, np.ndarray) else column.unique()
    return 2 * len(distinct) > len(column) or name == "id"
