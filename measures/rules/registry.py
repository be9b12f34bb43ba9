"""The one place where a rule is declared, and a rule with its parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...common.base import InputError, require_known
from ...common.options import option_defaults, resolve_options
from .curves import Curve


@dataclass(frozen=True)
class DeclaredRule:
    function: Callable[..., int]
    reading: str  # a few words for a chart, with its parameters as format fields
    reach: tuple[int, int]  # how far below and above the range it reads
    falls_back: bool  # it answers k = 1 when no k passes, whether or not 1 has a value
    remark: Callable[[Curve, int], str | None] | None  # what to know about one of its picks


RULES: dict[str, DeclaredRule] = {}


def register_rule(
    name: str,
    reading: str,
    below: int = 0,
    above: int = 0,
    falls_back: bool = False,
    remark: Callable[[Curve, int], str | None] | None = None,
) -> Callable[[Callable[..., int]], Any]:
    def register(function: Callable[..., int]) -> Callable[..., int]:
        RULES[name] = DeclaredRule(function, reading, (below, above), falls_back, remark)
        return function

    return register


@dataclass(frozen=True)
class Rule:
    """A rule's name with the values of its parameters."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def reach(self) -> tuple[int, int]:
        """How far below and above the range the rule reads."""
        return RULES[self.name].reach

    @property
    def reading(self) -> str:
        return RULES[self.name].reading.format(**self.params)

    def says_one(self, least_k: int) -> bool:
        """Whether it can answer k = 1 on a measure whose values start at `least_k`."""
        return RULES[self.name].falls_back or (least_k == 1 and self.reach[0] == 0)

    def with_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """A measure's options and these parameters: all the settings of a criterion."""
        own = {name: value for name, value in self.params.items() if name not in options}
        namesakes = {
            f"rule.{n}": v for n, v in self.params.items() if n not in own and v is not None
        }
        return {**options, **own, **namesakes}

    def __str__(self) -> str:
        defaults = option_defaults(RULES[self.name].function) if self.params else {}
        own = [f"{key}={value}" for key, value in self.params.items() if value != defaults[key]]
        return f"{self.name}({', '.join(own)})" if own else self.name


def make_rule(given: str | Mapping[str, Any], usual: Rule | None = None) -> Rule:
    """A checked rule from `"max"`, `"first_below:5"`, `"max:ties=largest"` or a mapping.

    Parameters that are not given come from `usual`, if that is the same rule.
    """
    if isinstance(given, Mapping):
        params = dict(given)
        name = params.pop("name", usual and usual.name)
    else:
        name, _, text = str(given).partition(":")
        params = _parse_params(name, text) if name in RULES else {}
    require_known("rule", name, RULES)
    inherited = usual.params if usual and usual.name == name else {}
    return Rule(
        name, resolve_options(RULES[name].function, {**inherited, **params}, f"rule {name}")
    )


def _parse_params(name: str, text: str) -> dict[str, Any]:
    params: dict[str, Any] = {}
    positions = list(option_defaults(RULES[name].function))
    for position, part in enumerate(filter(None, text.split(","))):
        key, _, value = part.rpartition("=")
        if not key and position >= len(positions):
            raise InputError(f"The rule {name} takes {len(positions)} parameters, not {text!r}.")
        key = key.strip() or positions[position]
        try:
            params[key] = float(value)
        except ValueError:
            params[key] = value.strip()
    return params
