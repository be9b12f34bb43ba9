"""The one place where a clusterer is declared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..common.base import InputError, require_known
from ..common.provenance import is_ours
from ..geometry.metrics import METRICS
from ..measures.sweep import Classifier, Method
from ..measures.workload import STEP

Memory = Callable[[int, int], float]
Seconds = Callable[[int, int, Sequence[int]], float]
Options = dict[str, Any]


def linear_memory(n: int, m: int) -> float:
    return 400.0 * n


@dataclass(frozen=True)
class Clusterer:
    """See `register_clusterer`."""

    name: str
    function: Callable[..., Any]
    title: str
    source: str
    classifier: Classifier
    metrics: tuple[str, ...]
    rotation_invariant: bool
    resumes: bool
    sweeps: str | None
    ladder: Callable[..., Iterable[Any]] | None
    criteria: tuple[str, ...]
    memory: Memory
    version: str | None
    settle: Callable[[Options, str], Options] | None
    borrows: Callable[[Options], Mapping[str, str | None]] | None
    quick: Callable[..., Any] | None
    work: Seconds | None
    uses_graph: bool
    takes_weights: bool


@dataclass(frozen=True)
class Choice:
    """A clusterer with its parameters fixed."""

    name: str
    params: Options
    method: Method | None  # None for partitions that were made elsewhere
    versions: dict[str, str] | None  # of the code behind its fits; None if they cannot be reused
    memory: Memory = linear_memory
    criteria: tuple[str, ...] = ()  # its own, which join the preset `default`
    lists_settings: bool = False  # whether the user gave the values to sweep
    work: Seconds | None = None

    def seconds(self, n: int, m: int, ks: Sequence[int]) -> float:
        """What it declares or else a guess: what must be held must be computed, and read often."""
        if self.work:
            return self.work(n, m, ks)
        return STEP * (self.memory(n, m) * (2 + m / 50) + 2 * n * (m + 10) * sum(ks))


_CLUSTERERS: dict[str, Clusterer] = {}


def register_clusterer(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    title: str = "",
    source: str = "",
    classifier: Classifier = "neighbour",
    metrics: Iterable[str] = tuple(METRICS),
    rotation_invariant: bool | None = None,
    resumes: bool = False,
    sweeps: str | None = None,
    ladder: Callable[..., Iterable[Any]] | None = None,
    criteria: Iterable[str] = (),
    memory: Memory = linear_memory,
    version: str | int | None = None,
    settle: Callable[[Options, str], Options] | None = None,
    borrows: Callable[[Options], Mapping[str, str | None]] | None = None,
    quick: Callable[..., Any] | None = None,
    work: Seconds | None = None,
    uses_graph: bool = False,
    takes_weights: bool = False,
) -> Any:
    """Declare a clusterer. Use it as a decorator, with or without arguments.

    Parameters
    ----------
    function : callable
        ``function(space, ks, seed, *, options)`` returns ``{k: labels}``, with -1 for noise. The
        rows are ``space.points``, and ``space.matrix()`` gives their distances. Its keyword-only
        parameters are its options.
    name : str, optional
        What specs call it. By default the function's name.
    title, source : str
        What a methods paragraph calls it, and the paper that it cites.
    classifier : {"neighbour", "centroid", "medoid", "dlda"}
        How new rows are placed as the clusterer would place them.
    metrics : iterable of str
        The metrics under which it has a meaning. By default all.
    rotation_invariant : bool, optional
        Whether turning the data changes nothing, so that wide data may be fitted in fewer columns.
    resumes : bool
        Whether it takes the partitions already made, by k, as a fourth argument.
    sweeps : str, optional
        For a clusterer with no k, the option that is swept instead. The function is then given
        that option's values in place of `ks`, and returns ``{value: labels}``.
    ladder : callable, optional
        ``ladder(space, ks, seed, **other_options)`` gives the values to sweep when the user lists
        none. A wider range of k may add values, and should keep the others.
    criteria : iterable of str
        Measures that belong to it. They join the preset ``default``.
    memory : callable
        The bytes that it needs for n rows and m columns, beyond the data.
    version : str or int, optional
        Stored fits are reused only for the same version and source, and never if there is none.
    settle : callable, optional
        Given its options and the metric, returns the options with any that depend on it filled in.
    borrows : callable, optional
        Given its options, returns the versions of other code that it calls, by name.
    quick : callable, optional
        ``quick(space, ks, seed, starts, *, options)`` fits with the effort of about `starts` starts
        where ten are usual. Measures use it on resamples and references, unless they are given a
        number of repeats.
    work : callable, optional
        Its rough seconds on one core for n rows, m columns and a list of k. By default they are
        guessed from its memory.
    uses_graph : bool
        Whether a neighbour graph that comes with the data replaces its option ``neighbours``.
    takes_weights : bool
        Whether its fits follow ``space.weights``. If not, it is refused on weighted data.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import numpy as np, whichk
    >>> @whichk.register_clusterer(version=1)
    ... def slices(space, ks, seed, *, column: int = 0):
    ...     ranks = space.points[:, column].argsort().argsort()
    ...     return {k: ranks * k // space.n for k in ks}
    >>> X = np.array([[0], [1], [2], [10], [11], [12]])
    >>> whichk.select_k(X, range(2, 5), clusterer="slices", criteria="silhouette").picks
    {'silhouette': 2}
    """

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        called, built_in = name or function.__name__, is_ours(function)
        if not built_in and called in _CLUSTERERS and is_ours(_CLUSTERERS[called].function):
            raise InputError(f"There is a built-in clusterer {called!r}. Give yours another name.")
        declared = 1 if built_in and version is None else version
        _CLUSTERERS[called] = Clusterer(
            called,
            function,
            title or called,
            source,
            classifier,
            tuple(metrics),
            built_in if rotation_invariant is None else rotation_invariant,
            resumes,
            sweeps,
            ladder,
            tuple(criteria),
            memory,
            None if declared is None else str(declared),
            settle,
            borrows,
            quick,
            work,
            uses_graph,
            takes_weights,
        )
        return function

    return register if function is None else register(function)


def clusterers() -> dict[str, Clusterer]:
    return _CLUSTERERS


def get_clusterer(name: str) -> Clusterer:
    require_known("clusterer", name, _CLUSTERERS)
    return _CLUSTERERS[name]


def versions_of(*names: str) -> dict[str, str]:
    return {name: str(_CLUSTERERS[name].version) for name in names}
