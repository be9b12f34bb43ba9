"""Hydra's part: from a command line and a spec file to composed configs, and to its launchers."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..measures.base import InputError, unknown
from .grid import Config, group_files, group_settings, require_few_enough
from .spec import GROUPS, Spec, k_settings, settings_of

SPEC_SUFFIXES = (".yaml", ".yml")
# Keys whose values are text, whatever characters they hold.
TEXT_KEYS = {"study", "partitions", "model", "scheduler"} | {
    f"dataset.{key}" for key in ("path", "name", "label", "id", "delimiter", "decimal")
}


@dataclass
class Invocation:
    """What followed `whichk run`, in Hydra's terms."""

    multirun: bool = False
    spec_file: Path | None = None
    overrides: list[str] = field(default_factory=list)
    launcher: list[str] = field(default_factory=list)  # overrides of Hydra's own settings
    keys: set[str] = field(default_factory=set)  # those that were overridden

    @property
    def folder(self) -> Path | None:
        return self.spec_file and self.spec_file.parent


def read_arguments(arguments: list[str], multirun: bool) -> Invocation:
    """Sort plain arguments into a spec file, data files and overrides."""
    call = Invocation(multirun)
    paths = [each for each in arguments if "=" not in each or os.path.exists(each)]
    specs = [each for each in paths if each.lower().endswith(SPEC_SUFFIXES)]
    if len(specs) > 1:
        raise InputError(f"Give one spec file, not {len(specs)}.")
    call.spec_file = Path(specs[0]).absolute() if specs else None
    for argument in arguments:
        if argument not in paths:
            _add_override(call, argument)
    if data := [_quoted(each) for each in paths if each not in specs]:
        if "dataset" in call.keys:
            raise InputError("Give a data file or dataset=NAME, not both.")
        call.overrides.append(
            f"++dataset.path={data[0] if len(data) == 1 else '[' + ','.join(data) + ']'}"
        )
        call.keys.add("dataset.path")
    runs = 1
    for override in _parsed(call.overrides):
        if override.is_sweep_override():
            if not multirun:
                key = override.key_or_group
                raise InputError(
                    f"{key} has several values. Add -m to run each; a list is {key}=[a,b]."
                )
            values = override.value()
            is_range = override.is_range_sweep()
            runs *= (
                int(abs((values.stop - values.start) / (values.step or 1)))
                if is_range
                else len(getattr(values, "list", "1"))
            )
    require_few_enough(runs)
    return call


def _add_override(call: Invocation, argument: str) -> None:
    key, value = argument.lstrip("+").split("=", 1)
    if key.startswith(("hydra.", "hydra/")):
        call.launcher.append(argument)
        return
    if (
        "/" in key
        or Path(argument).suffix in (".csv", ".xlsx")
        and key not in TEXT_KEYS
        and key != "dataset"
    ):
        raise InputError(f"There is no file {argument}.")
    if key == "dataset" and value not in group_files(key, call.folder) and _is_paths(value):
        key = "dataset.path"
    if key == "k" and value.startswith("["):
        key = "k.values"
    call.keys.add(key)
    if key in (*GROUPS, "experiment") and not value.startswith("{"):
        if value.startswith("["):
            raise InputError(
                f"{key} takes one value. For several use -m {key}=a,b, or a spec's grid."
            )
        for name in value.split(","):
            if name not in (names := group_files(key, call.folder)) and not name.startswith(
                "glob("
            ):
                raise unknown(key, name, names)
        call.overrides.append(f"{key}={value}")
        return
    if (
        key in TEXT_KEYS
        and value not in ("null", "false")
        and not value.startswith(("'", '"', "${"))
    ):
        parts = value.split(",") if call.multirun and not os.path.exists(value) else [value]
        value = ",".join(map(_quoted, parts))
    # Forced, because what a clusterer or a measure accepts is checked against its own signature.
    call.overrides.append(f"++{key}={value}")


def _is_paths(value: str) -> bool:
    return (
        all(os.path.exists(each) or Path(each).suffix for each in value.split(","))
        and value[0] != "{"
    )


def _quoted(text: str) -> str:
    return QuotedString(escape_interpolation(text), Quote.single).with_quotes()


def escape_interpolation(text: str) -> str:
    """Text in which OmegaConf will not take `${` for a reference."""
    return re.sub(r"(\\*)\$\{", lambda found: found[1] * 2 + "\\${", text)


def _parsed(overrides: list[str]) -> Iterator[Any]:
    parser = OverridesParser.create()
    for override in overrides:
        try:
            yield parser.parse_override(override)
        except HydraException:
            raise InputError(
                f"Cannot read {override.lstrip('+')!r}. Write key=value or key=[a,b]. Put a value "
                "with other punctuation in quotes that the shell keeps: \"key='a value'\"."
            ) from None


def compose(call: Invocation) -> list[Config]:
    """The config of each job: one, or under -m every combination."""
    configs: list[DictConfig] = []
    with TemporaryDirectory() as folder:
        _hydra_main(call, configs.append, [f"hydra.sweep.dir={_quoted(folder)}"])
    with _explained(call):
        return [to_plain(config) for config in configs]


def launch(call: Invocation, job: Callable[[DictConfig], Any]) -> None:
    """Have the launcher named in the overrides call `job` with each config."""
    with TemporaryDirectory() as folder:
        # submitit talks to its jobs through the sweep's folder, so that one has to be shared.
        shared = any("submitit" in each or "sweep.dir" in each for each in call.launcher)
        _hydra_main(
            call, job, call.launcher + ([] if shared else [f"hydra.sweep.dir={_quoted(folder)}"])
        )


def to_plain(config: DictConfig) -> Any:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)


def _hydra_main(call: Invocation, job: Callable[[DictConfig], Any], more: list[str]) -> None:
    store = ConfigStore.instance()
    store.store("schema", {**settings_of(Spec()), **dict.fromkeys((*GROUPS, "grid"), {})})
    flags = ["--multirun"] * call.multirun
    with _explained(call):
        if call.spec_file:
            # Under a private name, since a user's config.yaml would lose to the packaged one.
            store.store("_user_spec", _user_spec(call, call.spec_file))
            flags += ["--config-dir", str(call.folder)]
        with (
            patch.object(sys, "argv", ["whichk run", *flags, *call.overrides, *more]),
            patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # raise, and do not print a traceback
            # Python 3.14 rejects one of Hydra's help strings.
            patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True),
        ):
            name = "_user_spec" if call.spec_file else "config"
            hydra.main("pkg://whichk.conf", name, version_base="1.3")(job)()


def _user_spec(call: Invocation, file: Path) -> Config:
    try:
        settings: Any = OmegaConf.to_container(OmegaConf.load(file))
    except OSError as error:
        raise InputError(f"Cannot read the spec {file}: {error.strerror or error}.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{file} is not a spec: it should hold keys such as dataset and criteria.")
    defaults = []
    for entry in settings.pop("defaults", None) or []:
        if isinstance(entry, dict):  # the packaged config has already chosen from each group
            defaults += [
                {f"override /{key.split()[-1].lstrip('/')}": name} for key, name in entry.items()
            ]
        elif entry not in ("_self_", "config"):
            defaults.insert(0, entry)
    if (experiment := settings.pop("experiment", None)) is not None:
        if experiment not in (names := group_files("experiment", call.folder)):
            raise unknown("experiment", experiment, names)
        defaults.append({"override /experiment": experiment})
    for group in GROUPS:
        if group in call.keys:  # chosen on the command line, which wins
            settings.pop(group, None)
        elif isinstance(settings.get(group), list):
            raise InputError(
                f"{group} takes one value. List several under grid: {{{group}: [...]}}."
            )
        elif group in settings:
            settings[group] = group_settings(group, settings[group], call.folder)
    if "k" in settings:
        settings["k"] = k_settings(settings["k"])
    for key in ("criteria", "measures", "plugins", "tags", "axioms"):
        if isinstance(settings.get(key), dict):
            settings[key] = [settings[key]]
    plain, choices = ([e for e in defaults if isinstance(e, kind)] for kind in (str, dict))
    return {"defaults": ["config", *plain, "_self_", *choices], **settings}


@contextmanager
def _explained(call: Invocation) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        text = " ".join(
            str(cause).split("\nConfig search path")[0].split("\n    full_key")[0].split()
        )
        raise InputError(f"Cannot read {call.spec_file or 'the settings'}: {text}") from None
