"""The registries as tables, for `whichk list` and the docs."""

from collections.abc import Callable
from typing import Any

from ..common.base import canonical
from ..common.options import REQUIRED, option_defaults
from ..common.provenance import is_ours
from ..common.wording import number_text
from ..geometry.metrics import METRICS
from ..measures import registry
from ..measures.rules import RULES
from .spec.grid import group_files, group_settings

Records = list[dict[str, Any]]


def measures() -> Records:
    return [
        {
            "name": each.name,
            "kind": each.kind,
            "formula": " ".join(each.formula.split()),
            "better": each.better,
            "rule": each.rule and str(each.rule),
            "says_one": each.rule and each.says_one(each.rule),
            "presets": ", ".join(p for p in registry.PRESETS if each.rule and p in each.presets),
            "options": _options(each.function),
            "weights": each.takes_weights,
            "cost": each.cost,
            "source": each.source,
        }
        for each in registry.measures().values()
    ]


def rules() -> Records:
    return [
        {"name": name, "options": _options(rule.function), "picks": _summary(rule.function)}
        for name, rule in RULES.items()
    ]


def clusterers() -> Records:
    from ..clusterers.registry import clusterers as registered

    return [
        {
            "name": each.name,
            "options": _options(each.function),
            "metrics": "all" if each.metrics == tuple(METRICS) else ", ".join(each.metrics),
            "weights": each.takes_weights,
            "summary": _summary(each.function),
        }
        for _, each in sorted(registered().items())
    ]


def datasets() -> Records:
    from ..datasets.generators import GENERATORS

    records = []
    for name in group_files("dataset", None):
        generator = GENERATORS.get(group_settings("dataset", name, None).get("generator"))
        summary = _summary(generator.function) if generator else "Bundled with scikit-learn."
        records.append(
            {"name": name, "kind": "generated" if generator else "real", "summary": summary}
        )
    records += [
        {"name": name, "kind": "plugin", "summary": _summary(each.function)}
        for name, each in GENERATORS.items()
        if not is_ours(each.function)
    ]
    return sorted(records, key=lambda record: record["kind"] != "real")


def experiments() -> Records:
    """An experiment's file describes it in the comment on its second line."""
    files = group_files("experiment", None).items()
    return [
        {"name": name, "summary": f.read_text("utf-8").split("\n")[1].lstrip("# ")}
        for name, f in files
    ]


def _summary(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").split("\n\n")[0].split())


def _options(function: Callable[..., Any]) -> str:
    def shown(value: Any) -> str:
        return number_text(value) if isinstance(value, float) else canonical(value).strip('"')

    defaults = option_defaults(function).items()
    return ", ".join(name if v is REQUIRED else f"{name}={shown(v)}" for name, v in defaults)
