"""From one composed config to the specs of its runs: grids, folders, group names and paths."""

import copy
import itertools
import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from ... import conf
from ...common.base import InputError, listed, unknown
from ...datasets import DatasetSpec, expand, idle_settings
from ...datasets.imported.partitions import anchored, file_of
from ...datasets.readers.files import is_graph_file, split_name
from .dumping import each_text
from .schema import GROUPS, KRange, Spec, k_settings, parse_spec, settings_of

MAX_RUNS = 100_000
SOURCE_KEYS = ("name", "path", "bundled", "generator", "n", "m", "k", "seed", "params")
# The keys that may hold a path, and how to tell one from a column, a module or a key of an AnnData.
PATH_KEYS: dict[str, Callable[[str], bool]] = {
    "dataset.path": bool,
    "dataset.join": bool,
    "dataset.label": lambda text: text.endswith(".cls"),
    "dataset.graph": is_graph_file,
    "model": bool,
    "plugins": lambda text: text.endswith(".py"),
}

Config = dict[str, Any]


def group_files(group: str, folder: Path | None) -> dict[str, Path]:
    """A group's choices: the packaged ones, and those in a folder of its name beside the spec."""
    roots = [Path(conf.__file__).parent, *([folder] if folder else [])]
    return {file.stem: file for root in roots for file in sorted((root / group).glob("*.yaml"))}


def group_settings(group: str, value: Any, folder: Path | None) -> Any:
    """The settings that a name stands for. Anything but a name is returned as it is."""
    if not isinstance(value, str):
        return {} if value is None else value
    if value in (files := group_files(group, folder)):
        return copy.deepcopy(_read(files[value], files[value].stat().st_mtime_ns))
    if group == "dataset" and (Path(value).suffix or os.path.exists((folder or Path()) / value)):
        return {"path": value}
    raise unknown(group, value, files)


@cache
def _read(file: Path, modified: int) -> Any:
    return OmegaConf.to_container(OmegaConf.load(file))


def require_few_enough(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}. Split the study."
        )


def run_specs(
    config: Config,
    folder: Path | None = None,
    overridden: Collection[str] = (),
    typed: Collection[str] = (),
) -> list[Spec]:
    """The spec of every run. `overridden` keys were set by overrides, which beat the grid.

    Relative paths start from the spec's `folder`, or from the working one if their key was `typed`
    on the command line.
    """
    base = copy.deepcopy(config)
    grid = _flatten(base.pop("grid", None) or {})
    for group in GROUPS:
        base[group] = group_settings(group, base.get(group), folder)
    replaced = {*overridden}
    if "dataset.path" in overridden:
        replaced.add("dataset")
        for key in SOURCE_KEYS:
            if f"dataset.{key}" not in overridden:
                base["dataset"].pop(key, None)
    if replaced & {"k.min", "k.max", "k.values"}:  # in place of a fixed k
        bounds = {"min", "max", *(key.removeprefix("k.") for key in replaced)}
        base["k"] = {
            key: each for key, each in k_settings(base.get("k", {})).items() if key in bounds
        }
    # A grid's settings within a group belong to its own choices, but seeds suit any generator.
    kept = {"dataset.seed"} - replaced if "generator" in base["dataset"] else set()
    grid = {k: v for k, v in grid.items() if k in kept or not {k, k.split(".")[0]} & replaced}
    require_few_enough(math.prod(map(len, grid.values())))
    specs: list[Spec] = []
    for settings in _combinations(base, grid, folder):
        _anchor_paths(settings, folder, typed)
        specs += _one_per_dataset(settings)
        require_few_enough(len(specs))
    if "grid.dataset" in overridden:  # the grid's other settings were meant for other sources
        spare = [key for key in grid if key.startswith("dataset.") and key not in typed]
        _unset_where_idle(specs, [key.removeprefix("dataset.") for key in spare])
    return specs


def files_of(spec: Spec) -> list[str]:
    """The data files that a run reads."""
    partitions = spec.partitions and file_of(spec.partitions)
    data = spec.dataset
    named = map(str, [data.path, *listed(data.join), data.label, data.graph, partitions])
    return list(filter(os.path.isabs, named))  # as paths were made, unlike the names of columns


def settled(jobs: list[list[Spec]]) -> list[list[Spec]]:
    """The runs of one command, each once, in the job that first asked for it."""
    specs = [spec for job in jobs for spec in job]
    # A setting that suits some of the sources is for those. One that suits none is refused later.
    used = {
        name
        for dataset in (spec.dataset for spec in specs)
        for name in settings_of(dataset, changed_only=True).keys() - idle_settings(dataset)
    }
    _unset_where_idle(specs, used)
    _tell_files_apart(specs)
    kept = set(map(id, _join_ranges(specs)))
    return [left for job in jobs if (left := [spec for spec in job if id(spec) in kept])]


def _unset_where_idle(specs: list[Spec], names: Collection[str]) -> None:
    for spec in specs:
        idle = [name for name in idle_settings(spec.dataset) if name in names]
        spec.dataset = replace(spec.dataset, **{n: getattr(DatasetSpec(), n) for n in idle})


def _tell_files_apart(specs: list[Spec]) -> None:
    """Files of one name would pass for versions of one dataset, so their paths name them."""
    namesakes = defaultdict(list)
    for dataset in (spec.dataset for spec in specs if spec.dataset.path):
        stem = split_name(Path(str(dataset.path)))[0]
        if dataset.name in (None, stem):
            namesakes[stem].append(dataset)
    for datasets in namesakes.values():
        if len(paths := {str(each.path) for each in datasets}) > 1:
            for each in datasets:
                each.name = _without_shared_folders(str(each.path), paths)


def _without_shared_folders(path: str, paths: Collection[str]) -> str:
    """With / on every system. On Windows the paths may not even share a drive."""
    shared = os.path.commonprefix([Path(each).parts for each in paths])
    return Path(*Path(path).parts[len(shared) :]).as_posix()


def _join_ranges(specs: list[Spec]) -> list[Spec]:
    """Specs that differ only in k are one run, over all their k."""
    joined: dict[str, Spec] = {}
    for spec in specs:
        first = joined.setdefault(repr(replace(spec, k=KRange())), spec)
        if first.k != spec.k:
            first.k = _union(first.k, spec.k)
    return list(joined.values())


def _union(one: KRange, other: KRange) -> KRange:
    if one.classes or other.classes:
        raise InputError("k=classes cannot be swept with other values of k. Use two studies.")
    if one.max is None and other.max is None:  # the recommendation then has no ceiling
        return KRange(min(one.low, other.low))
    return KRange.of(one.ks() + other.ks())


def dotted(settings: Any, prefix: str = "") -> dict[str, Any]:
    """`{clusterer: {init: a}}` as `{clusterer.init: a}`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        name = f"{prefix}{key}"
        flat |= dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _flatten(grid: Any) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping):
        raise InputError("grid maps each key to a list of values, as in {seed: [0, 1, 2]}.")
    flat = dotted(grid)
    for key, values in flat.items():
        if values == []:
            raise InputError(f"grid.{key} lists no values.")
    return {key: values if isinstance(values, list) else [values] for key, values in flat.items()}


def _combinations(
    base: Config, grid: dict[str, list[Any]], folder: Path | None
) -> Iterator[Config]:
    for values in itertools.product(*grid.values()):
        settings = copy.deepcopy(base)
        # A group is chosen before the dotted keys within it are set.
        for key, value in sorted(zip(grid, copy.deepcopy(values)), key=lambda pair: "." in pair[0]):
            if key in GROUPS:
                settings[key] = _choose(key, settings[key], value, folder)
                continue
            *parents, last = key.split(".")
            if parents == ["k"]:
                settings["k"] = k_settings(settings.get("k", {}))
            node = settings
            for parent in parents:
                node = node.setdefault(parent, {})
                if not isinstance(node, dict):
                    raise InputError(f"grid.{key}: {parent} has no settings of its own.")
            node[last] = value
        yield settings


def _choose(group: str, base: Any, value: Any, folder: Path | None) -> Any:
    """A grid's choice. Settings beside the grid, such as dataset.label, apply to every choice."""
    chosen = group_settings(group, value, folder)
    if not isinstance(base, dict) or not isinstance(chosen, dict):
        return base if isinstance(chosen, dict) else chosen  # parse_spec explains what is wrong
    identifying = ("name", "path", "bundled", "generator", "_target_", "steps")
    shared = {key: each for key, each in base.items() if key not in identifying}
    return chosen | shared if isinstance(value, str) else shared | chosen


def _anchor_paths(settings: Config, folder: Path | None, typed: Collection[str]) -> None:
    def start(key: str) -> Path:
        return folder if folder and key not in typed else Path()

    def absolute(key: str, text: str) -> str:
        is_path = PATH_KEYS[key](text)
        return os.path.abspath(start(key) / os.path.expanduser(text)) if is_path else text

    for key in PATH_KEYS:
        *parent, last = key.split(".")
        node = settings[parent[0]] if parent else settings
        if isinstance(node, dict) and last in node:
            node[last] = each_text(node[last], partial(absolute, key))
    if isinstance(given := settings.get("partitions"), str | list):
        settings["partitions"] = anchored(given, start("partitions"))


def _one_per_dataset(settings: Config) -> list[Spec]:
    dataset = settings["dataset"]
    if isinstance(dataset, dict) and isinstance(dataset.get("path"), list):
        each = ({**settings, "dataset": {**dataset, "path": path}} for path in dataset["path"])
        return [spec for one in each for spec in _one_per_dataset(one)]
    spec = parse_spec(settings)
    if not (spec.dataset.path or spec.dataset.bundled or spec.dataset.generator):
        if spec.dataset.name:  # such as {name: wine}
            named = group_settings("dataset", spec.dataset.name, None)
            return _one_per_dataset({**settings, "dataset": named | dataset})
        spec.dataset.bundled = "iris"
    datasets = expand(spec.dataset)
    return [replace(spec, dataset=one) for one in datasets]
