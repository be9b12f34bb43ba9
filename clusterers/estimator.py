"""Any scikit-learn-style estimator as a clusterer."""

import hashlib
import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from ..common.base import InputError, Labels, canonical, derive_seed, require_known, unknown
from ..common.combinations import Meaningless
from ..common.options import plain
from ..common.provenance import installed, source_hash
from ..common.targets import OPAQUE, instantiated, library_of, locate, targets_in
from ..geometry.labels import encode
from ..geometry.metrics import METRICS_WITH_MEANS
from ..geometry.space import Space
from ..measures.sweep import Classifier, Method
from .registry import Choice

K_PARAMETERS = ("n_clusters", "n_components", "k")
CENTROID_BASED = ("KMeans", "MiniBatchKMeans", "BisectingKMeans", "Birch", "GaussianMixture")
OWN_KEYS = ("_target_", "estimator", "name", "k_parameter", "sweep", "classifier", "version")


@dataclass(frozen=True)
class Estimator:
    """Builds a fresh estimator for each fit."""

    kind: type
    params: dict[str, Any]
    k_parameter: str | None
    sweep: dict[str, list[Any]]
    seeded: list[str]  # the random_state parameters that were left unset

    def __call__(self, space: Space, settings: Sequence[Any], seed: int) -> dict[Any, Labels]:
        if not self.k_parameter:
            return {name: self._fit(space, seed, self.swept[name]) for name in settings}
        usable = (k for k in settings if k < space.n)
        return {k: self._fit(space, derive_seed(seed, k), {self.k_parameter: k}) for k in usable}

    @property
    def swept(self) -> dict[str, dict[str, Any]]:
        """By the name of each setting, the parameter's value. With no sweep there is one fit."""
        settings = {f"{n}={v}": {n: v} for n, values in self.sweep.items() for v in values}
        return settings or {"as given": {}}

    def settings(self, space: Space, ks: Sequence[int], seed: int) -> list[str]:
        return list(self.swept)

    def _fit(self, space: Space, seed: int, setting: dict[str, Any]) -> Labels:
        from sklearn.base import clone

        params = {key: clone(value, safe=False) for key, value in self.params.items()}
        params |= dict.fromkeys(self.seeded, seed % 2**32) | setting
        nested = {key: params.pop(key) for key in list(params) if "__" in key}
        model = self.kind(**params)
        if nested:
            model.set_params(**nested)
        # A copy, because an estimator may write into what it is given.
        X = (space.matrix() if params.get("metric") == "precomputed" else space.points).copy()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")  # stored as a reason
            if hasattr(model, "fit_predict"):
                labels = model.fit_predict(X)
            elif (labels := getattr(model.fit(X), "labels_", None)) is None:
                raise InputError(
                    f"{self.kind.__name__} is no clusterer: it has no fit_predict or labels_."
                )
        if len(labels) != space.n:
            raise ValueError(f"{self.kind.__name__} gave {len(labels)} labels for {space.n} rows")
        return encode(labels)


def choose_estimator(given: Any, metric: str) -> Choice:
    """From an estimator, or a mapping with an `estimator` or a `_target_` and its parameters."""
    config = dict(given) if isinstance(given, Mapping) else {"estimator": given}
    own = {key: config.pop(key) for key in OWN_KEYS if key in config}
    source = own["estimator"] if "estimator" in own else locate(own["_target_"])
    inner, written = list(targets_in(config)), dict(config)
    if is_built := "estimator" not in own and bool(inner or "_args_" in config):
        config = {key: each for key, each in written.items() if "__" in key}  # set afterwards
        arguments = {key: each for key, each in written.items() if key not in config}
        source = instantiated({"_target_": own["_target_"], **arguments})
    config = instantiated(config) if inner else config
    kind = source if isinstance(source, type) else type(source)
    if not hasattr(kind, "fit") and not hasattr(kind, "fit_predict"):
        raise InputError(f"A clusterer is a name or an estimator with fit_predict, not {source!r}.")
    signature = inspect.signature(kind).parameters
    params = {
        n: p.default for n, p in signature.items() if p.default is not inspect.Parameter.empty
    }
    if source is not kind:
        params |= {name: getattr(source, name) for name in signature if hasattr(source, name)}
    sweep = plain(own.get("sweep", {}))
    if (
        not isinstance(sweep, dict)
        or not all(isinstance(v, list) for v in sweep.values())
        or len(sweep) > 1
    ):
        raise InputError("clusterer.sweep names one parameter and its values, as in {eps: [1, 2]}.")
    # Those of the estimators inside a pipeline, such as kmeans__n_clusters.
    deep = source.get_params() if source is not kind and hasattr(source, "get_params") else {}
    nested = {name: value for name, value in deep.items() if "__" in name}
    names = [*signature, *reversed(nested)]
    # Only a pipeline's last step clusters: n_components of an earlier one is no k.
    last = f"{source.steps[-1][0]}__" if deep.get("steps") else ""
    clustering = [name for name in names if name.startswith(last)]
    usual = next((n for k in K_PARAMETERS for n in clustering if n.split("__")[-1] == k), None)
    k_parameter = None if sweep else own.get("k_parameter", usual)
    if not any(each.kind is each.VAR_KEYWORD for each in signature.values()):
        for name in {*config, *sweep, k_parameter} - {None, *names}:
            raise unknown(f"parameter of {kind.__name__}", name, names)
    params |= config
    _follow_metric(kind, params, metric)
    for name in (k_parameter, *sweep):
        params.pop(name or "", None)
    classifier = own.get("classifier", _usual_classifier(kind, params))
    require_known("classifier", classifier, get_args(Classifier))
    seeded = [n for n in names if n.endswith("random_state") and (nested | params).get(n) is None]
    fit = Estimator(kind, params, k_parameter, sweep, seeded)
    # What was built is stored as it was written, so that the stored spec builds it again.
    shown = written if is_built else params
    described = {
        "_target_": own.get("_target_", f"{kind.__module__}.{kind.__qualname__}"),
        **{name: _describe(value) for name, value in shown.items()},
        **({"sweep": sweep} if sweep else {"k_parameter": k_parameter}),
        "classifier": classifier,
    }
    versions = _versions(kind, own.get("version", getattr(source, "version", None)), inner)
    if OPAQUE in canonical(described):  # a parameter whose content we cannot see
        versions = None
    method = Method(fit, classifier, ladder=None if k_parameter else fit.settings)
    name = own.get("name", kind.__name__)
    return Choice(name, described, method, versions, lists_settings=not k_parameter)


def _follow_metric(kind: type, params: dict[str, Any], metric: str) -> None:
    """Make the estimator use the run's metric, since one setting governs it and the measures."""
    own = params.get("metric")
    usual = getattr(inspect.signature(kind).parameters.get("metric"), "default", None)
    if own not in (usual, metric, "precomputed"):
        raise Meaningless(
            f"{kind.__name__} has metric={own}, but the run has metric={metric}. Set both."
        )
    if "metric" in params and metric != "euclidean" and params.get("linkage") != "ward":
        direct = metric in ("manhattan", "cosine") and own != "precomputed"
        params["metric"] = metric if direct else "precomputed"
    elif metric not in METRICS_WITH_MEANS:
        raise Meaningless(f"{kind.__name__} cannot use metric={metric}. Try clusterer=kmedoids.")


def _usual_classifier(kind: type, params: Mapping[str, Any]) -> Classifier:
    by_centroid = kind.__name__ in CENTROID_BASED or params.get("linkage") == "ward"
    return "centroid" if by_centroid else "neighbour"


def _describe(value: Any) -> Any:
    """A parameter as JSON-like data that changes whenever its content does."""
    if isinstance(value, np.ndarray):
        return f"array {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()[:16]}"
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if isinstance(value, list | tuple):
        return [_describe(each) for each in value]
    if isinstance(value, Mapping):
        return {str(key): _describe(each) for key, each in value.items()}
    if value is None or isinstance(value, str | int | float | np.number):
        return plain(value)
    if type(value).__module__.startswith("sklearn.") and hasattr(value, "get_params"):
        return {type(value).__name__: _describe(value.get_params(deep=False))}
    if isinstance(value, type) and value.__module__ == "numpy":
        return value.__name__
    return f"{OPAQUE}{getattr(value, '__qualname__', type(value).__qualname__)}>"


def _versions(kind: type, declared: Any, inner: Sequence[str]) -> dict[str, str] | None:
    """`inner` are the `_target_`s among its parameters."""
    versions, own = {"numpy": installed("numpy")}, {}
    for path, code in [(kind.__module__, kind), *((each, locate(each)) for each in inner)]:
        versions |= library_of(path)
        if not library_of(path):
            own[f"{getattr(code, '__name__', path)} source"] = code
    if isinstance(declared, str | int | float):
        sources = {name: source_hash(code) for name, code in own.items()}
        return versions | {kind.__name__: str(declared)} | sources
    return None if own else versions
