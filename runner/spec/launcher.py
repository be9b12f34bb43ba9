"""Hydra's own settings: which of them have a meaning here, and handing jobs to its launchers."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from ...common.base import InputError
from .arguments import escape_interpolation
from .composing import PACKAGE, composer_for, explained
from .grid import Config, dotted

# Each names a setting of Hydra's, with all that is under it.
_OF_THE_SWEEP = ("mode", "sweeper.params", "sweeper.max_batch_size")
_OF_A_LAUNCHER = ("launcher", "sweep", "job.name", "job.env_set", "job.env_copy")
_SET_BY_HYDRA = ("runtime", "overrides", "searchpath", "job.override_dirname")


@dataclass(frozen=True)
class Launcher:
    settings: Config  # what is under `hydra`
    job: Config = field(compare=False)  # the first job's config, to which those may refer

    @property
    def is_joblib(self) -> bool:
        return self.settings["launcher"]["_target_"].endswith(".JoblibLauncher")

    @property
    def is_local(self) -> bool:
        """Whether its jobs are processes of this command, and not entries in a queue."""
        return self.is_joblib or self.settings["launcher"]["_target_"].endswith(".LocalLauncher")


def launcher_of(config: DictConfig, own: DictConfig) -> Launcher | None:
    """The launcher, unless it is the basic one. Settings that would do nothing are refused."""
    settings, usual = dotted(_plain(own.hydra)), _usual_settings()
    launches = settings.get("launcher._target_") != usual["launcher._target_"]
    allowed = (*_SET_BY_HYDRA, *_OF_THE_SWEEP, *(_OF_A_LAUNCHER if launches else ()))
    for key, value in settings.items():
        if value != usual.get(key) and not _is_under(key, allowed):
            raise InputError(f"hydra.{key.removesuffix('._target_')} {_why_not(key)}")
    if (size := settings["sweeper.max_batch_size"]) is not None and size < 1:
        raise InputError(f"hydra.sweeper.max_batch_size must be 1 or more, not {size}.")
    if not launches:
        return None
    if not settings.get("launcher._target_"):
        raise InputError("Choose a launcher by name, as in hydra/launcher=joblib.")
    kept = _plain(own.hydra)
    kept = {
        "launcher": kept["launcher"],
        "sweep": kept["sweep"],
        "sweeper": {"max_batch_size": size},
        "job": {name: kept["job"][name] for name in ("name", "env_copy", "env_set")},
    }
    # Hydra has already put the values of `env_copy` here, and will again.
    for name in kept["job"]["env_copy"]:
        kept["job"]["env_set"].pop(name, None)
    if settings["sweep.dir"] == usual["sweep.dir"] and "submitit_folder" not in kept["launcher"]:
        del kept["sweep"]["dir"]  # only submitit, which talks to its jobs through it, needs one
    return Launcher(kept, _plain(config))


@cache
def _usual_settings() -> Config:
    return dotted(_plain(composer_for(None).compose({})[1].hydra))


def _plain(config: DictConfig) -> Any:
    return OmegaConf.to_container(config)


def _is_under(key: str, names: tuple[str, ...]) -> bool:
    return any(f"{key}.".startswith(f"{name}.") for name in names)


def _why_not(key: str) -> str:
    if _is_under(key, _OF_A_LAUNCHER):
        return "has no effect without a launcher. Leave it out, or add hydra/launcher=joblib."
    if key.startswith("sweeper."):
        return "cannot be changed: whichk runs every combination, as the basic sweeper does."
    return "has no effect: results go to the database, and Hydra keeps no folder or log. Remove it."


def launch(launcher: Launcher, count: int, job: Callable[[int], None]) -> None:
    """Have the launcher call `job` with each number below `count`."""

    def numbered(config: DictConfig) -> None:
        job(config.job_number)

    with TemporaryDirectory() as folder, explained(None):
        primary = OmegaConf.merge(
            {
                "defaults": ["config", "_self_", {"override /hydra/launcher": None}],
                "job_number": 0,
                "hydra": {"sweep": {"dir": escape_interpolation(folder)}},
            },
            launcher.job | {"hydra": launcher.settings},
            {"hydra": {"launcher": _tied_to_this_process(launcher)}},
        )
        ConfigStore.instance().store("_launch", primary)
        # `hydra.main` would read this process's arguments, and exit on an error.
        with hydra.initialize_config_module(PACKAGE, version_base="1.3"):
            app = GlobalHydra.instance().hydra
            assert app is not None
            app.multirun("_launch", numbered, [f"job_number=range({count})", "hydra.mode=MULTIRUN"])


def _tied_to_this_process(launcher: Launcher) -> Config:
    """joblib starts more workers than it may have jobs for, so each is told as it starts."""
    if not launcher.is_joblib:
        return {}
    target = "whichk.runner.execution.workers.exit_with"
    return {"initializer": {"_target_": target, "_partial_": True, "parent": os.getpid()}}
