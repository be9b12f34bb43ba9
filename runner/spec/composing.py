"""Hydra's composition of the packaged config, a user's spec and the choices from groups."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...common.base import InputError, require_known
from .arguments import escape_interpolation, key_of
from .grid import Config, group_files, group_settings
from .schema import GROUPS, Spec, k_settings, settings_of

PACKAGE = "whichk.conf"
PACKAGED_GROUPS = (*GROUPS, "experiment")

Choices = Mapping[str, str | None]  # by group, which may have Hydra's prefix; None for no choice


class Composer:
    """Composing takes a twentieth of a second, so it is done once for each set of choices."""

    def __init__(self, spec_file: Path | None) -> None:
        self.folder = spec_file and spec_file.parent
        self._settings = _read_spec(spec_file) if spec_file else {}
        self._composed: dict[tuple[Any, ...], tuple[DictConfig, DictConfig]] = {}

    def compose(self, choices: Choices) -> tuple[DictConfig, DictConfig]:
        """A job's config and Hydra's own, which the caller must copy before changing them."""
        if (key := tuple(choices.items())) not in self._composed:
            settings = copy.deepcopy(self._settings)
            defaults = _defaults(settings, self.folder)
            for group in choices:  # which beat the spec's own settings
                settings.pop(key_of(group), None)
            _normalise(settings, self.folder)
            self._composed[key] = _compose({"defaults": defaults, **settings}, choices, self.folder)
        return self._composed[key]


def composer_for(spec_file: Path | None) -> Composer:
    """A user's files may have been edited since the last call. The packaged ones have not."""
    return Composer(spec_file) if spec_file else _packaged_composer()


@cache
def _packaged_composer() -> Composer:
    return Composer(None)


def _compose(
    primary: Config, choices: Choices, folder: Path | None
) -> tuple[DictConfig, DictConfig]:
    store = ConfigStore.instance()
    store.store("schema", {**settings_of(Spec()), **{group: {} for group in (*GROUPS, "grid")}})
    # Under a private name, since a user's config.yaml would lose to the packaged one.
    store.store("_user_spec", primary)
    overrides = [f"hydra.searchpath=[{_quoted(f'file://{folder}')}]"] if folder else []
    for group, name in choices.items():
        if name is not None:
            overrides.append(f"{group}={_quoted(name)}")
        elif key_of(group) in PACKAGED_GROUPS:
            overrides.append(f"{key_of(group)}=[]")
        else:
            overrides.append(f"~{key_of(group)}")
    with hydra.initialize_config_module(PACKAGE, version_base="1.3"):
        config = hydra.compose("_user_spec", overrides, return_hydra_config=True)
    OmegaConf.set_struct(config, False)  # what a key may be is checked against the schema later
    own = OmegaConf.masked_copy(config, "hydra")
    del config["hydra"]
    return config, own


def _quoted(text: str) -> str:
    return QuotedString(escape_interpolation(text), Quote.single).with_quotes()


def _read_spec(file: Path) -> Config:
    if not file.is_file():
        raise InputError(f"There is no spec file {file}.")
    content = file.read_bytes()
    if not isinstance(yaml.safe_load(content), dict | None):  # OmegaConf would take text
        raise InputError(f"{file} is not a spec: it should hold keys such as dataset and criteria.")
    # PowerShell's `>` writes UTF-16.
    text = content.decode(yaml.reader.Reader(content).encoding or "utf-8")
    settings: Any = OmegaConf.to_container(OmegaConf.create(text))
    if not isinstance(own := settings.setdefault("hydra", {}), dict):
        raise InputError(f"hydra must be a mapping of settings, not {own!r}.")
    if "searchpath" in own:
        raise InputError("hydra.searchpath is not used. Put your groups' folders beside the spec.")
    return settings


def _defaults(settings: Config, folder: Path | None) -> list[Any]:
    """The spec's defaults list, taken out of it and put on top of the packaged config."""
    included: list[Any] = []
    chosen: dict[str, Any] = {}
    for entry in settings.pop("defaults", None) or []:
        if not isinstance(entry, dict):
            included += [] if entry == "config" else [entry]
            continue
        for key, name in entry.items():
            group = key.split()[-1].lstrip("/")
            if group in PACKAGED_GROUPS or group.startswith("hydra/") or "override " in key:
                chosen[group] = name
            else:
                included.append({key: name})
    if (experiment := settings.pop("experiment", None)) is not None:
        require_known("experiment", experiment, group_files("experiment", folder))
        chosen["experiment"] = experiment
    included += [] if "_self_" in included else ["_self_"]
    return ["config", *included, *({f"override /{group}": name} for group, name in chosen.items())]


def _normalise(settings: Config, folder: Path | None) -> None:
    """Write out the short forms, which Hydra could not merge with the schema."""
    for group in GROUPS:
        if isinstance(settings.get(group), list):
            raise InputError(f"{group} takes one value. List several under grid.")
        if group in settings:
            settings[group] = group_settings(group, settings[group], folder)
    if "k" in settings:
        settings["k"] = k_settings(settings["k"])
    for key in ("criteria", "measures"):
        if isinstance(settings.get(key), dict):
            settings[key] = [settings[key]]


@contextmanager
def explained(spec_file: Path | None) -> Iterator[None]:
    """Hydra's and YAML's errors as ours."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        # Hydra wraps OmegaConf's errors, which say more.
        is_own = isinstance(error, OmegaConfBaseException)
        is_wrapped = not is_own and isinstance(error.__cause__, OmegaConfBaseException)
        cause = error.__cause__ if is_wrapped else error
        text = str(cause).split("\nConfig search path")[0].split("\n    full_key")[0]
        place = spec_file or "the settings"
        raise InputError(f"Cannot read {place}: {' '.join(text.split())}") from None
