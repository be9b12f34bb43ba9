"""From the arguments of `whichk run` to its jobs, as Hydra's basic sweeper would make them.

This is the only place where a sweep is expanded. A launcher is handed the finished specs.
"""

import copy
import itertools
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...common.base import InputError, unknown
from .arguments import Arguments, escape_interpolation, key_of, read_arguments
from .composing import PACKAGED_GROUPS, composer_for, explained
from .grid import Config, dotted, group_files, require_few_enough, run_specs, settled
from .launcher import Launcher, launcher_of
from .overrides import Override, read_override
from .schema import GROUPS, Spec

_PARAMS = "hydra.sweeper.params."


@dataclass
class Request:
    spec_file: Path | None
    configs: list[Config] = field(default_factory=list)  # of each job
    jobs: list[list[Spec]] = field(default_factory=list)  # no run is in two, and none is empty
    launcher: Launcher | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def specs(self) -> list[Spec]:
        return [spec for job in self.jobs for spec in job]


class Setting(NamedTuple):
    """One value of an override."""

    prefix: str
    key: str
    value: Any
    is_choice: bool = False  # of a group


def read_jobs(arguments: list[str], multirun: bool = False) -> Request:
    given = read_arguments(arguments)
    with explained(given.spec_file):
        return _Sweep(given, multirun).request()


class _Sweep:
    def __init__(self, given: Arguments, multirun: bool) -> None:
        self.given, self.multirun = given, multirun
        self.composer = composer_for(given.spec_file)
        self.groups = [each for each in given.overrides if self._is_group(key_of(each))]
        rest = [each for each in given.overrides if each not in self.groups]
        self.hydra_overrides = [each for each in rest if key_of(each).split(".")[0] == "hydra"]
        self.values = [each for each in rest if each not in self.hydra_overrides]
        self.typed = set(map(key_of, given.overrides))
        self.typed |= {key.removeprefix("grid.") for key in self.typed}
        self.typed |= {"dataset.path"} if given.data_files or "dataset" in self.typed else set()
        self.checked: set[tuple[Setting, ...]] = set()
        self.found = Request(given.spec_file)

    def request(self) -> Request:
        found, runs = self.found, 0
        for number, settings in enumerate(self._jobs()):
            config, own = self._configs(settings)
            self._note_launcher(settings, config, own)
            if "${hydra:" in str(config):  # only then, since this copies all of Hydra's config
                own = OmegaConf.merge(own, {"hydra": {"job": {"num": number, "id": number}}})  # type: ignore[assignment]
                HydraConfig.instance().set_config(own)
            plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
            found.configs.append(plain)
            keys = {each.key for each in settings}
            found.jobs.append(run_specs(plain, self.given.folder, keys, self.typed))
            require_few_enough(runs := runs + len(found.jobs[-1]))
        found.jobs = settled(found.jobs)
        return found

    def _note_launcher(self, settings: list[Setting], config: DictConfig, own: DictConfig) -> None:
        """Check Hydra's settings once for each set of choices, since a choice may change them."""
        choices = tuple(each for each in settings if each.is_choice)
        is_packaged = not (self.given.spec_file or any(map(_is_hydra_key, self.typed)))
        if is_packaged or choices in self.checked:
            return
        launcher = launcher_of(config, own)
        if self.checked and launcher != self.found.launcher:
            raise InputError("These choices ask for different launchers. Run them one at a time.")
        self.found.launcher = self.found.launcher or launcher
        self.checked.add(choices)

    def _jobs(self) -> Iterator[list[Setting]]:
        """The settings of each job. A choice of group may bring a mode and a sweep of its own."""
        files = [escape_interpolation(each) for each in self.given.data_files]
        data = [Setting("", "dataset.path", files if len(files) > 1 else files[0])] if files else []
        for chosen in self._product(self.groups, multirun=True):
            own = self._configs(chosen)[1].hydra
            multirun = self.multirun or own.mode == RunMode.MULTIRUN
            if not multirun:
                self._product(self.groups, multirun)  # which refuses a sweep
            params = self._params(own, multirun)
            for settings in self._product([*params, *self.values], multirun):
                yield [*chosen, *settings, *data]

    def _params(self, own: DictConfig, multirun: bool) -> list[str]:
        """`hydra.sweeper.params` as overrides, without those that the command line replaces."""
        sweeper: Any = OmegaConf.to_container(own.sweeper)
        params = dotted(sweeper.get("params") or {})
        if params and not multirun:
            self.found.notes = ["hydra.sweeper.params is swept only with -m, so it is not used."]
            return []
        replaced = {*map(key_of, self.given.overrides)}
        replaced |= {"dataset", "dataset.path"} if "dataset.path" in self.typed else set()
        texts = [f"{key}={'null' if v is None else v}" for key, v in params.items()]
        if nested := [each for each in texts if _is_hydra_key(key_of(each))]:
            raise InputError(f"Hydra's own settings cannot be swept: {nested[0]}.")
        return [each for each in texts if key_of(each) not in replaced]

    def _product(self, texts: list[str], multirun: bool) -> Iterator[list[Setting]]:
        overrides = [read_override(each, multirun, self._names(key_of(each))) for each in texts]
        require_few_enough(math.prod(len(each.values) for each in overrides))
        return map(list, itertools.product(*map(self._settings, overrides)))

    def _is_group(self, key: str) -> bool:
        is_setting = key in (each.name for each in fields(Spec)) or key == "hydra"
        is_own = not is_setting and bool(self._names(key))
        return key in PACKAGED_GROUPS or key.startswith("hydra/") or is_own

    def _names(self, key: str) -> list[str]:
        return list(group_files(key.split("@")[0], self.given.folder))

    def _settings(self, override: Override) -> list[Setting]:
        prefix, key = override.prefix, override.key
        if _is_hydra_key(key) and len(override.values) > 1:
            raise InputError(f"Hydra's own settings cannot be swept, so give {key} one value.")
        if self._is_group(key):
            return [self._choice(prefix, key, value) for value in override.values]
        return [
            Setting(prefix, "k.values" if key == "k" and isinstance(value, list) else key, value)
            for value in override.values
        ]

    def _choice(self, prefix: str, group: str, value: Any) -> Setting:
        if prefix == "~" or value is None:
            return Setting("", group, None, is_choice=True)
        if isinstance(value, dict) and group in GROUPS:
            return Setting("", group, value)
        if isinstance(value, list):
            advice = f"For several use -m {group}=a,b, or a grid."
            if group == "preprocess":
                advice += " To chain steps, write preprocess.steps=[a,b]."
            raise InputError(f"{group} takes one value. {advice}")
        name, names = str(value), self._names(group)
        if name in names or _is_hydra_key(group):
            is_listed = group in PACKAGED_GROUPS or _is_hydra_key(group)  # so it needs no +
            return Setting("" if is_listed else prefix[:1], group, name, is_choice=True)
        if group == "dataset" and (os.path.exists(name) or Path(name).suffix):
            return Setting("", "dataset.path", name)
        raise unknown(group, name, names)

    def _configs(self, settings: list[Setting]) -> tuple[DictConfig, DictConfig]:
        """A job's config, and Hydra's own."""
        # A mapping stands in place of the spec's choice.
        choices = {s.key: None for s in settings if s.key in GROUPS}
        choices |= {s.prefix + s.key: s.value for s in settings if s.is_choice}
        config, own = self.composer.compose(choices)
        config = copy.deepcopy(config)
        for setting in settings:
            if not setting.is_choice:
                _apply(config, setting)
        if self.hydra_overrides:
            own = copy.deepcopy(own)
        for text in self.hydra_overrides:
            _apply(own, self._own_setting(text))
        for key in ("hydra", "hydra.sweeper", "hydra.launcher"):
            if not isinstance(OmegaConf.select(own, key), DictConfig):
                raise InputError(f"{key} holds settings, and cannot be removed or given a value.")
        return config, own

    def _own_setting(self, text: str) -> Setting:
        key = key_of(text)
        if key == "hydra.searchpath":
            raise InputError(f"{key} is not used. Put your groups' folders beside the spec.")
        if key.startswith(_PARAMS) and not text.startswith("~"):  # whose value is itself a sweep
            return Setting("", key, text.split("=", 1)[1].strip("'\""))
        return self._settings(read_override(text, multirun=True))[0]


def _is_hydra_key(key: str) -> bool:
    return key == "hydra" or key.startswith(("hydra.", "hydra/"))


def _apply(config: DictConfig, setting: Setting) -> None:
    prefix, key, value, _ = setting
    # The keys of these two mappings hold dots themselves.
    holder = next((each for each in ("grid.", _PARAMS) if key.startswith(each)), None)
    parent, name = (holder[:-1], key.removeprefix(holder)) if holder else key.rpartition(".")[::2]
    if prefix == "~":
        _delete(config, parent, name, setting)
        return
    try:
        if holder:
            if OmegaConf.select(config, parent) is None:
                OmegaConf.update(config, parent, {})
            OmegaConf.select(config, parent)[name] = value
        else:
            merge = isinstance(value, dict) and OmegaConf.is_dict(OmegaConf.select(config, key))
            OmegaConf.update(config, key, value, merge=merge)
    except (ValueError, TypeError, AttributeError) as error:
        is_bad_value = isinstance(error, OmegaConfBaseException) and isinstance(error, ValueError)
        why = str(error).splitlines()[0] if is_bad_value else f"{parent} has no such setting"
        raise InputError(f"Cannot set {key}: {why}.") from None


def _delete(config: DictConfig, parent: str, name: str, setting: Setting) -> None:
    """Take a key out, which leaves it at its default."""
    node = OmegaConf.select(config, parent)
    if isinstance(node, Mapping) and name in node.keys():  # noqa: SIM118, as `in` skips a ???
        if setting.value not in (None, "", node[name]):
            raise InputError(f"Cannot delete {setting.key}: it is {node[name]}.")
        if _is_hydra_key(setting.key) and not setting.key.startswith(_PARAMS):
            OmegaConf.update(config, setting.key, None)  # Hydra's own keys are fixed
        else:
            del node[name]  # type: ignore[attr-defined]
    elif setting.key not in dotted(OmegaConf.to_container(config.get("grid", OmegaConf.create()))):
        raise InputError(f"Cannot delete {setting.key}, since it is not set.")
