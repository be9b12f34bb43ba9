"""A stored spec as dotted keys, and the settings in which runs differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.base import canonical, digest

# A listing has columns for these, or they only say where the same data lay.
_SHOWN_ELSEWHERE = ("study", "seed", "metric", "k", "plugins")
_NAMED_PARTS = ("dataset", "preprocess", "clusterer")


def setting_at(spec: Any, key: str) -> tuple[bool, Any]:
    """Whether the spec has a key such as `clusterer.restarts`, and its value."""
    for name in key.split("."):
        if not (isinstance(spec, dict) and name in spec):
            return False, None
        spec = spec[name]
    return True, spec


def flattened(spec: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in spec.items():
        if isinstance(value, dict) and prefix + name == "hints":
            found[name] = _hints_in_brief(value)
        elif isinstance(value, dict):
            found |= flattened(value, f"{prefix}{name}.")
        else:
            found[prefix + name] = value
    return found


def _hints_in_brief(hints: Mapping[str, Any]) -> str | None:
    """Their number, and a hash that tells them from others whatever their order."""
    pairs = [
        [word, *sorted(map(str, p))] for word in ("same", "different") for p in hints.get(word, ())
    ]
    each = [*pairs, *map(list, hints.get("known", {}).items())]
    return f"{len(each)}#{digest(sorted(each))[:4]}" if each else None


def as_typed(value: Any) -> str:
    """As on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    return value if isinstance(value, str) else canonical(value)


def differing_settings(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each run with its `spec`, those of its settings that some other run has otherwise.

    A clusterer's are compared only among runs of that clusterer, and so for a dataset's and a
    preprocessing's.
    """
    found: list[list[str]] = [[] for _ in runs]
    parts = {part for run in runs for part in run["spec"]}.difference(_SHOWN_ELSEWHERE)
    for part in sorted(parts):
        peers = defaultdict(list)
        for place, run in enumerate(runs):
            peers[run[part] if part in _NAMED_PARTS else None].append(place)
        for places in peers.values():
            values = [runs[place]["spec"].get(part) for place in places]
            if all(value == values[0] for value in values):
                continue
            flat = [flattened({part: value}) for value in values]
            keys = sorted({key for each in flat for key in each})
            keys = [key for key in keys if any(each.get(key) != flat[0].get(key) for each in flat)]
            for place, own in zip(places, flat):
                found[place] += [f"{k}={as_typed(own[k])}" for k in keys if own.get(k) is not None]
    return [" ".join(each) for each in found]
