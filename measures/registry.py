"""The one place where a measure is declared. Presets, listings, docs and tests all read it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Literal, SupportsFloat

from ..common.base import InputError, Score, unknown
from ..common.options import option_defaults, plain
from ..common.provenance import is_ours, source_hash
from .read_only import read_only
from .rules import Rule, make_rule
from .workload import Estimate, no_memory, one_reading

Kind = Literal["internal", "external", "stability"]

# What a measure may need, beyond the labels.
NEEDS = {
    "means": "cluster means, so a metric that has them",
    "coordinates": "the rows' values, and not only their distances",
    "sums": "each row's total distance to each cluster",
    "extremes": "each row's least and greatest distance to each cluster",
    "refits": "a clusterer to fit to other data",
    "k": "a clusterer that can be told how many clusters to make",
    "model": "a fitted model",
}


@dataclass(frozen=True)
class Measure:
    """See `register_measure`. The defaults are for a function that declares nothing."""

    name: str
    function: Callable[..., Any]
    kind: Kind
    better: Literal["higher", "lower"] | None
    rule: Rule | None = None
    min_k: int = 2
    splits_noise: bool = False
    spare_rows: int = 1
    min_n: int = 2
    needs: frozenset[str] = frozenset()
    reach: tuple[int, int] = (0, 0)
    range_dependent: bool = False
    degree: float | None = None
    presets: frozenset[str] = frozenset()
    formula: str = ""
    cost: str = ""
    source: str = ""
    version: str | None = None
    source_hash: str | None = None  # of a user's own code, which may be edited under one version
    memory: Estimate = no_memory
    work: Estimate = one_reading
    uses_graph: bool = False
    takes_weights: bool = False

    @property
    def options(self) -> Mapping[str, Any]:
        return option_defaults(self.function)

    def apply(self, subject: Any, options: Mapping[str, Any]) -> Any:
        """The function's result. Every measure reads the same arrays, so a user's may only read."""
        if is_ours(self.function):
            return self.function(subject, **options)
        try:
            result = self.function(read_only(subject), **options)
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            advice = "arrays are read-only. Change a copy, such as p.X.copy()"
            raise InputError(f"{self.name} writes into its partition, whose {advice}.") from error
        return self._storable(result)

    def _storable(self, result: Any) -> Any:
        """A user's result, which may hold numpy values or be no number at all."""
        value = result.value if isinstance(result, Score) else result
        if not isinstance(value, SupportsFloat | None) or getattr(value, "ndim", False):
            raise InputError(f"{self.name} must return one number, not {result!r:.60}.")
        if not isinstance(result, Score):
            return result
        return replace(result, sample_size=plain(result.sample_size), details=plain(result.details))

    def says_one(self, rule: Rule) -> bool:
        """Whether, under `rule`, it can answer k = 1 on data without clusters."""
        return rule.says_one(self.min_k) and not self.splits_noise


_MEASURES: dict[str, Measure] = {}
_BUILT_IN = ("internal", "stability", "external")
PRESETS = ("default", "survey", "nbclust", "all")


def register_measure(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    kind: Kind = "internal",
    better: Literal["higher", "lower"] | None = "higher",
    rule: str | Mapping[str, Any] | None = None,
    min_k: int = 2,
    splits_noise: bool = False,
    spare_rows: int = 1,
    min_n: int = 3,
    needs: Iterable[str] = (),
    reach: tuple[int, int] = (0, 0),
    range_dependent: bool = False,
    degree: float | None = None,
    presets: Iterable[str] = ("all",),
    formula: str = "",
    cost: str = "",
    source: str = "",
    version: str | int | None = None,
    memory: Estimate = no_memory,
    work: Estimate = one_reading,
    uses_graph: bool = False,
    takes_weights: bool = False,
) -> Any:
    """Declare a measure. Use it as a decorator, with or without arguments.

    Parameters
    ----------
    function : callable
        An internal or stability measure is called with a `Partition`, an external one with a
        `Contingency` table. It returns a number or a `Score`, or raises `Undefined`. Its
        keyword-only parameters are its options.
    name : str, optional
        What specs call it. By default the function's name.
    kind : {"internal", "stability", "external"}
    better : {"higher", "lower", None}
        Which direction is good; None for a test, or a curve that is read by its shape.
    rule : str or mapping, optional
        How its curve becomes a pick, such as ``"elbow"``. By default the best value wins.
    min_k, spare_rows : int
        It has values from k = `min_k` to n - `spare_rows`.
    splits_noise : bool
        Whether it has a value at k = 1, yet prefers more clusters on data that has none.
    min_n : int
        The fewest rows on which it means anything.
    needs : iterable of str
        Any of "means", "coordinates", "sums", "extremes", "refits", "k" and "model". Where a run
        lacks one, the measure is undefined.
    reach : (int, int)
        How many partitions below and above k it reads.
    range_dependent : bool
        Whether its values change with the range of k.
    degree : float, optional
        Multiplying the data by c multiplies the value by ``c**degree``.
    presets : iterable of str
        The presets that it joins.
    formula, cost, source : str
        For listings and the methods paragraph. `formula` defaults to the docstring's first
        paragraph, and a `source` that begins with "after" marks a variant.
    version : str or int, optional
        Stored values are reused only for the same version and source, and never if there is none.
    memory, work : callable
        Given a `Workload`, with the run's `n`, `m`, `ks` and this measure's `options`, the bytes
        that it needs and its rough seconds on one core. Measures that declare the same function
        share that cost, so ``--plan`` counts it once.
    uses_graph : bool
        Whether a neighbour graph that comes with the data replaces its option ``neighbours``.
    takes_weights : bool
        Whether it follows the partition's `weights`. If not, it is undefined on weighted data.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import numpy as np, whichk
    >>> @whichk.register_measure(better="lower", needs=["means"], version=1)
    ... def penalised_within(p, *, penalty: float = 5.0):
    ...     return p.within + penalty * p.k
    >>> X = np.array([[0], [1], [2], [10], [11], [12]])
    >>> whichk.select_k(X, range(2, 5), criteria="penalised_within").picks
    {'penalised_within': 2}
    """

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        title = name or function.__name__
        built_in = _is_built_in(function)
        if not built_in and (title in PRESETS or title in ("recommended", "majority")):
            raise InputError(f"The name {title!r} is reserved. Give your measure another.")
        if not built_in and title in measures() and _is_built_in(_MEASURES[title].function):
            raise InputError(f"There is a built-in measure {title!r}. Give yours another name.")
        for what, given, known in (
            ("kind", [kind], _BUILT_IN),
            ("direction", [better], ("higher", "lower", None)),
            ("need", needs, NEEDS),
        ):
            for each in set(given).difference(known):
                raise unknown(what, each, known)
        if rule is None and better is None:
            raise InputError(f"The measure {title!r} has no better direction, so it needs a rule.")
        default = rule or ("max" if better == "higher" else "min")
        declared = 1 if built_in and version is None else version
        _MEASURES[title] = Measure(
            name=title,
            function=function,
            kind=kind,
            better=better,
            rule=None if kind == "external" else make_rule(default),
            min_k=min_k,
            splits_noise=splits_noise,
            spare_rows=spare_rows,
            min_n=min_n,
            needs=frozenset(needs),
            reach=reach,
            range_dependent=range_dependent,
            degree=degree,
            presets=frozenset(presets),
            formula=formula or (function.__doc__ or "").strip().split("\n\n")[0],
            cost=cost,
            source=source,
            version=None if declared is None else str(declared),
            source_hash=None if built_in else source_hash(function),
            memory=memory,
            work=work,
            uses_graph=uses_graph,
            takes_weights=takes_weights,
        )
        return function

    return register if function is None else register(function)


def _is_built_in(function: Callable[..., Any]) -> bool:
    return getattr(function, "__module__", "").startswith(f"{__package__}.")


def measures(kind: Kind | None = None) -> dict[str, Measure]:
    """The registered measures by name."""
    for package in _BUILT_IN:
        import_module(f"{__package__}.{package}")
    ordered = sorted(_MEASURES.values(), key=lambda measure: _BUILT_IN.index(measure.kind))
    return {each.name: each for each in ordered if kind in (None, each.kind)}


def get_measure(name: str | Measure) -> Measure:
    """The measure of that name. One that is in hand, registered or not, comes back as it is."""
    if isinstance(name, Measure):
        return name
    if name not in _MEASURES and name not in measures():
        raise unknown("measure", name, measures())
    return _MEASURES[name]


def preset(name: str) -> list[str]:
    """The names of the criteria in a preset."""
    return [m.name for m in measures().values() if name in m.presets and m.kind != "external"]
