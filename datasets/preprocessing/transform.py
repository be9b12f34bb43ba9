"""Preprocessing that is fitted once and can be applied to new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ...common.base import Array, Indices, InputError, Points, derive_seed, listed, unknown
from ...common.combinations import Meaningless
from ...common.options import option_defaults, resolve_options
from ...common.targets import TARGET, is_target
from ...common.wording import listing
from ...geometry.narrow import as_array, is_narrow, row_spans, widened
from ...geometry.variables import Variable
from ..matrix import as_points
from ..readers.table import default_names, find_names
from .affine import affine_form
from .steps import APPLY, STEPS, Learnt, moments
from .transformers import Fitted, call_text, fit_transformer, make_model, unset_seeds

DOMINANT_SHARE = 0.9
SPELLINGS = {"standardise": "standardize", "median_center": "median_centre"}
NEW = -1  # the origin of a column that a step makes from several
TRANSFORMER = "transformer"  # the kind of a step that only its own code can apply
_NO_PREPROCESSING = {
    "gower": "Gower's distance scales the columns itself",
    "haversine": "places would leave the globe",
    "precomputed": "a distance matrix has no coordinates to transform",
}


@dataclass(frozen=True)
class StepSpec:
    """One step as it was asked for, checked."""

    kind: str
    options: dict[str, Any]  # of a transformer, its `_target_` and parameters
    columns: tuple[str, ...]  # names or patterns; none means all
    source: Any = None  # the transformer, if it came from Python

    @property
    def name(self) -> str:
        columns = ",".join(repr(name) if "," in name else name for name in self.columns)
        if self.kind == TRANSFORMER:
            return call_text(self.options) + (columns and f"[{columns}]")
        values = ",".join(f"{each:.15g}" for each in self.options.values() if each is not None)
        return self.kind + (values and f"({values})") + (columns and f"[{columns}]")

    @property
    def title(self) -> str:
        if self.kind == TRANSFORMER:
            title = f"transformed by {call_text(self.options)}"
        else:
            title = STEPS[self.kind].title.format(**self.options)
        return f"{title} (in {listing(self.columns)})" if self.columns else title


@dataclass
class PreprocessSpec:
    """A step is a name, or a mapping with its `name` and its own values of the settings below.

    A transformer is a mapping with a `_target_`. Nothing but `is_seeded` imports it here.
    """

    steps: list[Any] = field(default_factory=list)
    components: int = 10  # the most that pca keeps
    top: int | None = None  # the most that most_variable keeps
    cofactor: float | None = None  # of arcsinh
    quantile: float | None = None  # of clip
    total: float | None = None  # of library_size
    columns: Any = None  # the names or patterns to which the steps apply

    def checked_steps(self) -> list[StepSpec]:
        shared = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if each.name != "steps" and getattr(self, each.name) != each.default
        }
        steps, used = [], set()
        for step in self.steps:
            own = dict(step) if isinstance(step, Mapping) else {"name": step}
            if is_target(own):
                if not isinstance(own[TARGET], str):
                    raise InputError(f"A _target_ is the path of a class, not {own[TARGET]!r}.")
                used |= {"columns"} - own.keys()
                columns = tuple(map(str, listed(own.pop("columns", self.columns))))
                steps.append(StepSpec(TRANSFORMER, own, columns, getattr(step, "source", None)))
                continue
            name = str(own.pop("name", ""))
            if name == "none":
                continue
            if (kind := SPELLINGS.get(name, name)) not in STEPS:
                raise unknown("preprocessing step", name, STEPS)
            takes = {*option_defaults(STEPS[kind].fit), "columns"}
            used |= takes - own.keys()
            given = {key: each for key, each in shared.items() if key in takes} | own
            columns = tuple(map(str, listed(given.pop("columns", None))))
            steps.append(StepSpec(kind, resolve_options(STEPS[kind].fit, given, kind), columns))
        for key in sorted(shared.keys() - used):
            owner = next((s.name for s in STEPS.values() if key in option_defaults(s.fit)), "log")
            raise InputError(
                f"preprocess.{key} has no effect here. Add a step that takes it, such as "
                f"preprocess={owner}."
            )
        return steps

    @property
    def name(self) -> str:
        """It tells any two specs apart that preprocess differently."""
        return "+".join(step.name for step in self.checked_steps()) or "none"

    @property
    def transformers(self) -> list[StepSpec]:
        return [step for step in self.checked_steps() if step.kind == TRANSFORMER]

    def is_seeded(self) -> bool:
        """Whether the result may depend on the run's seed."""
        return any(unset_seeds(make_model(each.options, each.source)) for each in self.transformers)

    def titles(self) -> list[str]:
        """For each step, the words that complete "The data were ..."."""
        return [step.title for step in self.checked_steps()]


@dataclass(frozen=True)
class Step:
    """One step, with what it learnt."""

    kind: str
    learnt: Learnt
    columns: Indices | None = None  # if it applies to some only
    # Of a transformer, in memory only:
    fitted: Fitted | None = None
    output: Points | None = None  # for the rows that it was fitted on, unless arrays give that
    identity: str | None = None

    @property
    def new_columns(self) -> int:
        """How many it makes in place of those that it takes; 0 if it keeps them apart."""
        return int(
            self.learnt["axes"].shape[1] if "axes" in self.learnt else self.learnt.get("made", 0)
        )

    def unlearnt(self) -> Step:
        """With nothing that a transformer learnt, which may be any row's values."""
        return Step(TRANSFORMER, {"made": np.array(self.new_columns)}, self.columns)

    def apply(self, X: Points) -> Points:
        if self.fitted and not X.shape[0]:  # which transformers refuse
            return np.empty((0, len(self.origins(X.shape[1]))))
        if self.fitted or not is_narrow(X):
            return self._apply(widened(X))
        result = np.empty((len(X), len(self.origins(X.shape[1]))))
        for span in row_spans(*X.shape):
            result[span] = self._apply(widened(X[span]))
        return result

    def _apply(self, X: Points) -> Points:
        own = X if self.columns is None else X[:, self.columns]
        part = self.fitted.apply(own) if self.fitted else APPLY[self.kind](own, **self.learnt)
        return self.among_the_rest(part, X)

    def among_the_rest(self, part: Points, X: Points) -> Points:
        """What it made of its own columns of `X`, with the others."""
        if self.columns is None:
            return part
        rest = X[:, np.delete(np.arange(X.shape[1]), self.columns)]
        order = self._arrangement(X.shape[1])[1]
        if isinstance(part, np.ndarray):
            rest = as_array(rest)
            return np.hstack([rest, part]).take(order, axis=1)
        from scipy import sparse

        return as_points(sparse.hstack([rest, part], "csr")[:, order])

    def origins(self, width: int) -> Indices:
        """For each column of the result, the one that it comes from, or `NEW`."""
        origins, order = self._arrangement(width)
        return origins[order]

    def changes(self, width: int) -> Indices:
        """The columns whose values it changes."""
        own = np.arange(width) if self.columns is None else self.columns
        return own[:0] if "kept" in self.learnt else own

    def _arrangement(self, width: int) -> tuple[Indices, Indices]:
        """The origins of the untouched columns and of the step's, and the order to put them in."""
        own = np.arange(width) if self.columns is None else self.columns
        made = own[self.learnt.get("kept", slice(None))]
        if self.new_columns:
            made = np.full(self.new_columns, NEW)
        origins = np.concatenate([np.delete(np.arange(width), own), made])
        return origins, np.argsort(np.where(origins == NEW, width, origins), kind="stable")


@dataclass(frozen=True)
class Transform:
    steps: tuple[Step, ...] = ()

    @property
    def needs_code(self) -> bool:
        """Whether arrays alone cannot apply it."""
        return any(step.kind == TRANSFORMER for step in self.steps)

    @property
    def lacks_code(self) -> bool:
        """As such a one does when it comes from a database."""
        return any(step.kind == TRANSFORMER and not step.fitted for step in self.steps)

    @property
    def identities(self) -> list[str]:
        """What its transformers' results depend on, beside their names."""
        return [step.identity for step in self.steps if step.identity]

    def fitted_rows(self, rows: Indices) -> Points:
        """Some of the rows that it was fitted on, as it left them. For one that `needs_code`."""
        last = max(i for i, step in enumerate(self.steps) if step.kind == TRANSFORMER)
        output: Points = self.steps[last].output
        return Transform(self.steps[last + 1 :]).apply(output[rows])

    def apply(self, X: Points) -> Points:
        if self.lacks_code:
            raise InputError(
                "New rows need this run's transformer, and a database never runs code. Give the "
                "run's spec to fit it again: `whichk labels --assign FILE --spec SPEC.yaml` "
                "(`whichk show` writes one; read it first). In Python, call select_k again."
            )
        for step in self.steps:
            X = step.apply(X)
        return X if is_narrow(X) else widened(X)  # which may be a few rows of narrow data

    def columns(self, names: Sequence[str]) -> tuple[str, ...]:
        """The names of the preprocessed matrix's columns."""
        for step in self.steps:
            origins = step.origins(len(names))
            old = [names[j] for j in origins if j != NEW]
            prefix = "PC" if step.kind == "pca" else "component"
            names = old + [f"{prefix}{j + 1}" for j in range(len(origins) - len(old))]
        return tuple(names)

    def variables(self, variables: Sequence[Variable]) -> tuple[Variable, ...]:
        """Those of the preprocessed matrix. Whatever a step changes is numeric; pca leaves none."""
        for step in self.steps:
            width = variables[-1].stop if variables else 0
            if not width or step.new_columns:
                return ()
            origins, changed, after = step.origins(width), set(step.changes(width).tolist()), []
            for each in variables:
                start, stop = np.searchsorted(origins, [each.start, each.stop]).tolist()
                is_whole = stop - start == each.stop - each.start
                if is_whole and changed.isdisjoint(range(each.start, each.stop)):
                    after.append(replace(each, start=start, stop=stop))
                else:
                    after += [Variable(each.name, "numeric", j, j + 1) for j in range(start, stop)]
            variables = after
        return tuple(variables)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"steps": np.array([step.kind for step in self.steps], dtype=str)}
        for i, step in enumerate(self.steps):
            own = step.learnt | ({} if step.columns is None else {"columns": step.columns})
            arrays |= {f"{i}.{name}": values for name, values in own.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Transform:
        def step(kind: str, prefix: str) -> Step:
            own = {
                key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)
            }
            columns = own.pop("columns", None)
            return Step(kind, own, columns)

        return cls(tuple(step(str(kind), f"{i}.") for i, kind in enumerate(arrays["steps"])))


def fit_preprocessing(
    X: Points,
    spec: PreprocessSpec,
    metric: str = "euclidean",
    columns: Sequence[str] = (),
    seed: int = 0,
) -> tuple[Points, Transform]:
    """`X` after the steps of `spec`, and the transform that does the same to new rows."""
    wanted = spec.checked_steps()
    if wanted and (why := _NO_PREPROCESSING.get(metric)):
        raise Meaningless(
            f"preprocess={spec.name} makes no sense with metric={metric}: {why}. "
            "Use preprocess=none."
        )
    width, steps = X.shape[1], list[Step]()
    for each in wanted:
        chosen = None
        if each.columns or each.kind == TRANSFORMER:
            names = Transform(tuple(steps)).columns(columns or default_names(width))
        if each.columns:
            place = {name: j for j, name in enumerate(names)}
            chosen = np.sort([place[name] for name in find_names(each.columns, place)])
        if each.kind == TRANSFORMER:
            own_seed = derive_seed(seed, "preprocess", len(steps))
            step, X = _fit_transformer(each, X, names, chosen, own_seed)
            steps.append(step)
            continue
        learnt = STEPS[each.kind].fit(X if chosen is None else X[:, chosen], **each.options)
        steps.append(Step(each.kind, learnt, chosen))
        X = steps[-1].apply(X)
    return X, Transform(tuple(steps))


def _fit_transformer(
    spec: StepSpec, X: Points, names: Sequence[str], chosen: Indices | None, seed: int
) -> tuple[Step, Points]:
    own = X if chosen is None else X[:, chosen]
    names = names if chosen is None else [names[j] for j in chosen]
    fitted, made, identity = fit_transformer(spec.options, spec.source, own, names, seed)
    if affine := affine_form(fitted.apply, own, made):
        step = Step(*affine, chosen, identity=identity)
        return step, step.among_the_rest(made, X)
    count = 0 if fitted.keeps_columns(names) else made.shape[1]
    step = Step(TRANSFORMER, {"made": np.array(count)}, chosen, fitted, identity=identity)
    output = step.among_the_rest(made, X)
    return replace(step, output=output), output


def dominant_column_note(X: Points, columns: Sequence[str]) -> str | None:
    """A sentence for the output, if one of several columns holds nearly all the variance."""
    if X.shape[1] < 2:
        return None
    with np.errstate(all="ignore"):
        variances = moments(X)[1]
        shares = variances / variances.sum()
    top = int(np.argmax(shares))
    if not shares[top] >= DOMINANT_SHARE or np.count_nonzero(variances) < 2:
        return None
    return (
        f"Column {columns[top]!r} holds {np.floor(1000 * shares[top]) / 10:g}% of the variance, so "
        "the criteria see little else. Add preprocess=standardize to weigh the columns equally."
    )
