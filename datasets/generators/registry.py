"""The one place where a generator is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.base import NOISE, Floats, InputError, Labels, derive_seed, unknown
from ...common.options import resolve_options
from ...common.provenance import is_ours

Labelled = tuple[Floats, Labels]


@dataclass(frozen=True)
class Generated:
    X: Floats
    labels: Labels  # codes from 0, with -1 for background noise
    k: int  # 1 means no clusters


@dataclass(frozen=True)
class Generator:
    """`function(rng, **options)` returns rows and labels. Options left as None are drawn."""

    function: Callable[..., Labelled]
    family: str


GENERATORS: dict[str, Generator] = {}


def register_generator(
    function: Callable[..., Any] | None = None, *, name: str | None = None, family: str = "own"
) -> Any:
    """Declare a generator of data with a known answer. Use it as a decorator.

    A spec names it as ``dataset.generator``. Data are known by their content, so an edit that
    changes them makes a new version of the dataset, and any other edit keeps the stored work.

    Parameters
    ----------
    function : callable
        It is called with a `numpy.random.Generator`, its only source of randomness, and returns
        the rows and a whole number for each: its cluster, or -1 for noise. Its keyword-only
        parameters are set by ``dataset.n``, ``dataset.m``, ``dataset.k`` and ``dataset.params``.
    name : str, optional
        What specs call it. By default the function's name.
    family : str
        The kind of data that it makes.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import numpy as np, whichk
    >>> @whichk.register_generator
    ... def in_line(rng, *, n: int = 90, k: int = 3, gap: float = 6.0):
    ...     labels = np.arange(n) % k
    ...     return rng.normal(size=(n, 2)) + gap * labels[:, None], labels
    >>> in_line(np.random.default_rng(0))[0].shape
    (90, 2)
    """

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        title = name or function.__name__
        if title in GENERATORS and is_ours(GENERATORS[title].function):
            raise InputError(f"There is a built-in generator {title!r}. Give yours another name.")
        GENERATORS[title] = Generator(function, family)
        return function

    if function is not None and not callable(function):
        raise InputError(f"Give a generator's name as name={function!r}.")
    return register if function is None else register(function)


def generate(name: str, seed: int = 0, **params: Any) -> Generated:
    """The dataset that the generator `name` makes from `seed`, with its rows in random order."""
    if name not in GENERATORS:
        error = unknown("generator", name, GENERATORS)
        raise InputError(f"{error} One of your own is known only where its plugin is loaded.")
    function = GENERATORS[name].function
    options = resolve_options(function, params, f"generator {name}")
    n, k = options.get("n"), options.get("k")
    if isinstance(n, int) and isinstance(k, int) and 0 < n < k:
        raise InputError(f"{n} rows cannot hold {k} clusters. Raise dataset.n or lower dataset.k.")
    rng = np.random.default_rng(derive_seed(seed, "generator", name))
    X, labels = function(rng, **options) if is_ours(function) else _from_user(name, rng, options)
    order = rng.permutation(len(X))
    return Generated(
        np.asarray(X[order], float), labels[order].astype(np.int32), int(labels.max()) + 1
    )


def _from_user(name: str, rng: np.random.Generator, options: dict[str, Any]) -> Labelled:
    """What a user's generator makes, checked, with its clusters numbered from 0."""
    try:
        made = GENERATORS[name].function(rng, **options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The generator {name} failed: {error!r}") from error
    wanted = f"The generator {name} must return a matrix of numbers, and a label for each row"
    try:
        X, labels = (np.asarray(each, float) for each in made)
    except (TypeError, ValueError):
        raise InputError(f"{wanted}: a whole number.") from None
    if X.ndim != 2 or labels.shape != X.shape[:1]:
        raise InputError(f"{wanted}, not the shapes {X.shape} and {labels.shape}.")
    clustered = labels != NOISE
    if not (clustered.any() and np.isfinite(labels).all() and (labels == labels.round()).all()):
        raise InputError(f"{wanted}: a whole number, which is not -1 (noise) for all of them.")
    codes = np.full(len(X), NOISE, np.int32)
    codes[clustered] = np.unique(labels[clustered], return_inverse=True)[1]
    return X, codes
