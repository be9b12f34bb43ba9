"""From the names, presets and options in a spec to measures with rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...common.base import InputError, canonical, require_known, unknown
from ...common.options import option_defaults, resolve_options
from ...measures.registry import PRESETS, Measure, get_measure, measures, preset
from ...measures.rules import RULES, Rule, make_rule
from ...storage.records import MAJORITY, RECOMMENDED


@dataclass(frozen=True)
class Criterion:
    """A measure with its options. With no rule, its values are stored but pick nothing."""

    name: str
    measure: str
    options: dict[str, Any]
    rule: Rule | None

    def entry(self) -> dict[str, Any]:
        """As a spec would list it."""
        named = {"name": self.name} if self.rule else {}
        rule = {"rule": {"name": self.rule.name, **self.rule.params}} if self.rule else {}
        return {**named, "measure": self.measure, **rule, "options": self.options}


@dataclass(frozen=True)
class Criteria:
    listed: list[Criterion]
    external: list[Criterion]  # added when the dataset has labels
    voters: list[str]  # those whose majority is reported
    idle: list[str]  # measures that have options but are not used

    def written_out(self) -> list[dict[str, Any]]:
        """Settings that ask for exactly these, whatever presets and defaults later become."""
        ruled = {each.name: each.entry() for each in self.listed if each.rule}
        lists: list[list[Any]] = [
            [entry for name, entry in ruled.items() if name not in self.voters]
        ]
        if self.voters:
            lists = [*filter(None, lists), [*(ruled[name] for name in self.voters), MAJORITY]]
        shared = {
            "measures": [each.entry() for each in self.listed if not each.rule],
            "options": {
                each.measure: each.options
                for each in self.external
                if each.options != get_measure(each.measure).options
            },
        }
        return [{"criteria": each, **shared} for each in lists]


@dataclass(frozen=True)
class Offer:
    """What a run has to offer its measures. The preset `default` takes those that it can serve."""

    has_means: bool = True
    refits: bool = True
    takes_k: bool = True
    own_criteria: tuple[str, ...] = ()  # the clusterer's; one of stability replaces the usual one
    is_weighted: bool = False

    def default_criteria(self) -> list[str]:
        stand_ins = [] if self.has_means else preset("default_without_means")
        usual = [*preset("default"), *stand_ins]
        if any(get_measure(name).kind == "stability" for name in self.own_criteria):
            usual = [name for name in usual if get_measure(name).kind != "stability"]
        names = dict.fromkeys([*usual, *self.own_criteria])
        return [name for name in names if self._serves(get_measure(name))]

    def _serves(self, measure: Measure) -> bool:
        offered = {"means": self.has_means, "refits": self.refits, "k": self.takes_k}
        # Without a k to set, some k are missed, and so cannot be compared with their neighbours.
        has_neighbours = self.takes_k or measure.reach == (0, 0)
        if self.is_weighted and not measure.takes_weights:
            return False
        return has_neighbours and all(offered.get(need, True) for need in measure.needs)


def resolve_criteria(
    criteria: Sequence[Any],
    extra: Sequence[Any] = (),
    options: Mapping[str, Any] | None = None,
    offer: Offer | None = None,
) -> Criteria:
    """`criteria` and `extra` measures hold names, presets, or mappings with a `measure`."""
    options, default = options or {}, (offer or Offer()).default_criteria()
    own_names = [each["name"] for each in criteria if isinstance(each, Mapping) and "name" in each]
    for name, given in options.items():
        require_known("measure under options", name, [*measures(), *own_names])
        if not isinstance(given, Mapping):
            raise InputError(
                f"options.{name} must name its options, as in options.gap.references=50."
            )
        if name not in own_names:
            _criterion({"measure": name}, options, picks=get_measure(name).kind != "external")
    chosen: dict[str, Criterion] = {}
    for entry in _entries((each for each in criteria if each != MAJORITY), default):
        found = _criterion(entry, options, picks=True)
        if chosen.setdefault(found.name, found) != found:
            if len(entry) > 1 and "name" in entry and found.name not in measures():
                raise InputError(f"Two criteria are named {found.name!r}. Give each its own name.")
            chosen[found.name] = found if len(entry) > 1 else chosen[found.name]  # over a preset's
    if "nbclust" in criteria:
        voters = preset("nbclust")
    else:
        voters = list(chosen) if MAJORITY in criteria else []
    unruled = [_criterion(entry, options, picks=False) for entry in _entries(extra, default)]
    external = [
        _criterion({"measure": name}, options, picks=False) for name in measures("external")
    ]
    listed = [*chosen.values(), *unruled]
    used = {name for each in listed + external for name in (each.name, each.measure)}
    return Criteria(listed, external, voters, [name for name in options if name not in used])


def _entries(given: Iterable[Any], default: list[str]) -> list[dict[str, Any]]:
    entries = []
    for each in given:
        if isinstance(each, Mapping):
            entries.append(dict(each))
        elif each in PRESETS:
            entries += [
                {"measure": name} for name in (default if each == "default" else preset(each))
            ]
        elif isinstance(each, str) and each in measures():
            entries.append({"measure": each})
        else:
            error = unknown("criterion", each, [*PRESETS, MAJORITY, *measures()])
            raise InputError(f"{error} `whichk list measures` describes them.")
    return entries


def _criterion(entry: Mapping[str, Any], options: Mapping[str, Any], picks: bool) -> Criterion:
    settings = dict(entry)
    name = settings.pop("name", None)
    if not (title := settings.pop("measure", name)):
        raise InputError(f"The criterion {canonical(entry)} needs a measure.")
    if name in (MAJORITY, RECOMMENDED):
        raise InputError(f"The name {name!r} is reserved. Give your criterion another.")
    measure = get_measure(str(title))
    if picks and measure.kind == "external":
        raise InputError(
            f"{measure.name} is an external measure: it sees the labels, so it cannot be a "
            "criterion. It is stored whenever the dataset has labels."
        )
    inline = settings.pop("options", None) or {}
    shared = dict(options.get(measure.name, {}))
    own = {**(options.get(name, {}) if name and name != measure.name else {}), **settings, **inline}
    rule = None
    if measure.rule:
        rule = _rule(measure, shared, measure.rule)
        rule = _rule(measure, own, rule)
    given = shared | own
    for key in given.keys() - measure.options.keys():
        rule_params = option_defaults(RULES[rule.name].function) if rule else {}
        raise unknown(f"option of {measure.name}", key, [*measure.options, *rule_params, "rule"])
    resolved = resolve_options(measure.function, given, measure.name)
    if not name:
        name = measure.name
        if "rule" in entry and rule and measure.rule and rule.name != measure.rule.name:
            name += f"_{rule.name}"
    return Criterion(str(name), measure.name, resolved, rule if picks else None)


def _rule(measure: Measure, settings: dict[str, Any], usual: Rule) -> Rule:
    """Take the rule, and its parameters, out of `settings`."""
    wanted = settings.pop("rule", usual.name)
    if isinstance(wanted, str) and ":" in wanted:
        wanted = make_rule(wanted, usual)
        wanted = {"name": wanted.name, **wanted.params}
    wanted = (
        {"name": usual.name, **wanted} if isinstance(wanted, Mapping) else {"name": str(wanted)}
    )
    accepted = option_defaults(RULES[wanted["name"]].function) if wanted["name"] in RULES else {}
    params = {
        k: settings.pop(k) for k in list(settings) if k in accepted and k not in measure.options
    }
    return make_rule(wanted | params, usual)
