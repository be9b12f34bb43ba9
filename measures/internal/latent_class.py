"""The information criterion of a latent class model."""

import numpy as np

from ...common.base import Score, Undefined
from ...geometry.models.latent_classes import fit_latent_classes, refine_latent_classes
from ..partition import Partition
from ..registry import register_measure


@register_measure(
    needs=["model"],
    better="lower",
    min_k=1,
    spare_rows=2,
    min_n=4,
    cost="nmk",
    takes_weights=True,
    version=2,
    source="Schwarz 1978; Nylund, Asparouhov and Muthén 2007",
)
def latent_class_bic(p: Partition) -> Score:
    """p ln n − 2 ln L of the likeliest latent class model found, with k classes and p parameters

    EM runs from the partition as well as from the starts that the clusterer `latent_class` makes
    by default.
    """
    if not p.space.traits.mixed_columns:
        raise Undefined("it needs the kinds of the columns, which only metric=gower keeps")
    if p.has_noise:
        raise Undefined("it compares likelihoods over k, and this partition leaves rows out")
    fit = fit_latent_classes(p.space, p.k, p.sweep.seed)
    if not np.array_equal(fit.labels, p.labels):
        fit = max(fit, refine_latent_classes(p.space, p.labels), key=lambda f: f.log_likelihood)
    details = {
        "log_likelihood": fit.log_likelihood,
        "parameters": fit.parameters,
        "entropy": fit.entropy,
    }
    return Score(fit.bic, details=details)
