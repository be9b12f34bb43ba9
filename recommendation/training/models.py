"""Making a model from examples, and judging it on those that it has not seen."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..decision.model import Model, load_model
from .evaluation import Outcome, leave_families_out
from .examples import Example
from .fitting import Settings, calibrated, fit_model

FOLDS = 6
OWN_SHARE, MOST_REPEATS = 0.5, 20  # a few sets of one's own are repeated, to carry some weight
FURTHER = Settings(epochs=6, rate=3e-4)


def from_scratch(examples: list[Example]) -> tuple[Model, list[Outcome]]:
    """The confidence is calibrated on families that were left out."""
    outcomes = leave_families_out(
        examples, partial(fit_model, settings=Settings(networks=1)), FOLDS
    )
    signs = np.array([each.signs for each in outcomes])
    hits = np.array([each.hit for each in outcomes])
    return calibrated(fit_model(examples, Settings()), signs, hits), outcomes


def adapt(
    own: list[Example], generated: list[Example], judged: bool
) -> tuple[Model, list[Outcome]]:
    """The packaged model, fine-tuned. Rehearsing generated sets keeps it from forgetting."""

    def fit(some: Sequence[Example]) -> Model:
        repeats = int(np.clip(OWN_SHARE * len(generated) / max(len(some), 1), 1, MOST_REPEATS))
        return fit_model([*some] * repeats + generated, FURTHER, load_model())

    return fit(own), leave_families_out(own, fit, FOLDS) if judged else []
