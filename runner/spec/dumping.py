"""Specs as YAML that `whichk run` reads back unchanged."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from .arguments import escape_interpolation


class _SpecDumper(yaml.CSafeDumper):
    """Quotes text such as 1e3, which plain YAML reads as text but OmegaConf as a number."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_SpecDumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d_.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def as_yaml(spec: dict[str, Any]) -> str:
    style: dict[str, Any] = {"default_flow_style": None, "sort_keys": False, "width": 100}
    return yaml.dump(each_text(spec, escape_interpolation), Dumper=_SpecDumper, **style)


def from_yaml(text: bytes) -> dict[str, Any]:
    """What `as_yaml` wrote. Nothing is interpolated, so no variable of this machine is read."""

    def unescaped(value: str) -> str:
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", value)

    return each_text(yaml.safe_load(text), unescaped)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
