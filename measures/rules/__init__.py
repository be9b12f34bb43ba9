"""Rules turn a measure's curve over k into a pick. They read stored values and nothing else."""

from .curves import Curve, best_settings
from .definitions import p_value  # importing the module registers the rules
from .picking import Pick, apply_rule, majority
from .registry import RULES, Rule, make_rule

__all__ = [
    "RULES",
    "Curve",
    "Pick",
    "Rule",
    "apply_rule",
    "best_settings",
    "majority",
    "make_rule",
    "p_value",
]
