"""How a user's choice of clusterer becomes a `Method`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..common.base import InputError, listed
from ..common.combinations import Meaningless
from ..common.options import resolve_options
from ..common.provenance import installed, is_ours, source_hash
from ..geometry.metrics import get_metric
from ..measures.sweep import Method
from .estimator import choose_estimator
from .registry import Choice, Clusterer, Options, clusterers, get_clusterer, versions_of
from .sweeping import ParameterSweep


def choose(given: Any, metric: str, weighted: bool = False) -> Choice:
    """From a name, a mapping with a `name` or a `_target_`, an estimator, or None (the default)."""
    config = {"name": given} if isinstance(given, str) else {} if given is None else given
    if _is_estimator(config):
        if weighted:
            raise _takes_no_weights("An estimator", metric)
        return choose_estimator(config, metric)
    options = dict(config)
    traits = get_metric(metric)
    usual = "kmeans" if traits.has_means else "kmedoids"
    usual = "latent_class" if weighted and traits.mixed_columns else usual
    clusterer = get_clusterer(name := options.pop("name", None) or usual)
    if traits.family not in clusterer.metrics:
        suitable = [each.name for each in clusterers().values() if traits.family in each.metrics]
        raise Meaningless(
            f"The clusterer {name} has no meaning under metric={metric}. "
            f"Choose from {', '.join(suitable)}."
        )
    if weighted and not clusterer.takes_weights:
        raise _takes_no_weights(f"The clusterer {name}", metric)
    params = resolve_options(clusterer.function, options, f"clusterer {name}")
    if clusterer.settle:
        params = clusterer.settle(params, metric)
    lists_settings = bool(clusterer.sweeps and listed(params.get(clusterer.sweeps)))
    if clusterer.sweeps and not lists_settings and not clusterer.ladder:
        raise InputError(f"List the values to sweep, as in clusterer.{clusterer.sweeps}=[1,2].")
    method, versions = _method(clusterer, params, metric), _versions(clusterer, params)
    return Choice(
        name,
        params,
        method,
        versions,
        clusterer.memory,
        clusterer.criteria,
        lists_settings,
        clusterer.work,
    )


def _takes_no_weights(what: str, metric: str) -> Meaningless:
    able = [each for each in clusterers().values() if each.takes_weights]
    suitable = [each.name for each in able if get_metric(metric).family in each.metrics]
    way = f"Choose from {', '.join(suitable)}" if suitable else "Use metric=euclidean or gower"
    return Meaningless(f"{what} cannot take weights. {way}, or leave out dataset.weight.")


def loaded_method(config: Any, metric: str, weighted: bool = False) -> Method | None:
    """The method, unless `config` is None or names a plugin that is not loaded here."""
    name = None if _is_estimator(config) else config.get("name")
    if config is None or (name and name not in clusterers()):
        return None
    return choose(config, metric, weighted).method


def _is_estimator(config: Any) -> bool:
    return not isinstance(config, Mapping) or "_target_" in config or "estimator" in config


def usual_metric(given: Any) -> str:
    """Euclidean distance, unless the named clusterer works under others only."""
    name = given.get("name") if isinstance(given, Mapping) else given
    known = clusterers().get(name) if isinstance(name, str) else None
    return known.metrics[0] if known and "euclidean" not in known.metrics else "euclidean"


def suits(given: Any, metric: str) -> bool:
    """Whether the user's clusterer, or else the default, works under that metric."""
    config = {"name": given} if isinstance(given, str) else given or {}
    if _is_estimator(config):
        return False
    known = clusterers().get(config.get("name") or "")
    return metric in known.metrics if known else not config


def _method(clusterer: Clusterer, params: Options, metric: str) -> Method:
    lacks_centroids = clusterer.classifier == "centroid" and not get_metric(metric).has_means
    method = Method(
        partial(clusterer.function, **params),
        "medoid" if lacks_centroids else clusterer.classifier,
        clusterer.rotation_invariant,
        clusterer.resumes,
        params.get("distance"),
        quick=None
        if clusterer.sweeps or not clusterer.quick
        else partial(clusterer.quick, **params),
    )
    if not clusterer.sweeps:
        return method
    others = {name: each for name, each in params.items() if name != clusterer.sweeps}
    ladder = clusterer.ladder and partial(clusterer.ladder, **others)
    sweep = ParameterSweep(
        clusterer.sweeps, listed(params.get(clusterer.sweeps)), method.fit, ladder
    )
    search = replace(sweep, values=[]).settings if ladder else None
    return replace(method, fit=sweep.fit, ladder=sweep.settings, search=search)


def _versions(clusterer: Clusterer, params: Options) -> dict[str, str] | None:
    borrowed = clusterer.borrows(params) if clusterer.borrows else {}
    if clusterer.version is None or not all(borrowed.values()):
        return None
    versions = versions_of(clusterer.name) | {each: installed(each) for each in ("numpy", "numba")}
    if not is_ours(clusterer.function):
        versions[f"{clusterer.name} source"] = source_hash(clusterer.function)
    return versions | {name: str(version) for name, version in borrowed.items()}
