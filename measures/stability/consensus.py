"""Consensus clustering, scored by the proportion of ambiguous pairs (PAC)."""

from functools import partial
from typing import Annotated, Literal

import numpy as np

from ...common.base import NOISE, Indices, Labels, Score, Undefined
from ...common.options import Count, Rows, Share, Within
from ...common.threads import thread_map
from ...geometry.sampling import generator
from ..nulls import Null, suitable_null
from ..partition import Partition
from ..resampling import Population
from ..rules import p_value
from ..settings import Setting
from .co_clustering import ABSENT, PairTable, consensus_matrix, pair_table
from .consensus_details import CDF_GRID, Consensus
from .repeats import (
    Repeats,
    Schedule,
    beside_references,
    by_setting,
    method,
    refits_beside_references,
    repeated,
)
from .subsamples import Fraction

SUBSAMPLES = 50  # of the data, under `auto`
BATCH, WIDE_BATCH = 12, 25  # of each reference; the second with more columns than rows
PROBE_ROWS = 400  # the data and the references are compared on the pairs of this many rows
HEAT_MAP_ROWS = 300

Subsamples = Annotated[int, Within(1, 5_000)] | Literal["auto"]  # `pair_table` grows as its square


@method(
    rule="beats_references:tolerance=0.01,ties=largest",
    needs=["refits", "coordinates"],
    presets=["all"],
    cost="290 fits; 550 on wide data",
    work=refits_beside_references(SUBSAMPLES, BATCH, 0.8),
    source="after Monti et al. 2003; Șenbabaoğlu, Michailidis and Li 2014; John et al. 2020",
)
def pac(
    p: Partition,
    *,
    repeats: Subsamples = "auto",
    references: Count = 20,
    reference_repeats: Repeats = "auto",
    fraction: Fraction = 0.8,
    lower: Share = 0.1,
    upper: Share = 0.9,
    null: Null | Literal["auto"] = "auto",
    sample_size: Rows | None = None,
) -> Score:
    """1 − PAC / its mean under the null; PAC is the share of pairs only sometimes together

    Raw PAC falls with k on any data, and is low for the halves of any elongated cloud. The
    references have the data's shape, so both effects cancel. PAC also changes with the number of
    subsamples, so the data's are taken in batches as large as a reference's.
    """
    data = beside_references(p, sample_size, repeats)
    # A sum over many columns is Gaussian. In few, noise may be flat, and its cuts are stabler.
    wide = data.space.m > data.n
    model = suitable_null(data.space, "gaussian" if wide else "matched") if null == "auto" else null
    count = SUBSAMPLES if repeats == "auto" else repeats
    if reference_repeats != "auto":
        batch = min(reference_repeats, count)
    elif repeats != "auto":
        batch = count
    else:
        batch = WIDE_BATCH if wide else BATCH
    shuffled = generator(p.sweep.seed, "consensus").permutation(data.n)
    probe = shuffled[:PROBE_ROWS]
    ambiguity = partial(_ambiguity, lower, upper)

    def null_ambiguities(replicate: int, settings: list[Setting]) -> dict[Setting, float]:
        repeat = partial(_subsample_labels, data.reference(model, replicate), fraction)
        found = by_setting(repeat, Schedule((batch,)), settings)
        return {s: ambiguity(np.array(r.values)[:, probe]) for s, r in found.items() if r.values}

    key = ("pac", fraction, data.key)
    null_key = (key, batch, lower, upper, model)
    nulls = np.array(repeated(p, null_key, Schedule((references,)), null_ambiguities).values)
    found = repeated(p, key, Schedule((count,)), partial(_subsample_labels, data, fraction))
    labelings = np.array(found.values)
    batches = np.split(labelings[:, probe], range(batch, len(labelings) + 1, batch))[:-1]
    observed, expected = float(np.mean(thread_map(ambiguity, batches))), float(nulls.mean())
    if not expected:
        raise Undefined("even structureless data has no ambiguous pairs here")
    clusters = data.own_labels(p.setting)
    table = pair_table(labelings, clusters)
    details = {
        "pac": ambiguity(labelings, table),
        "p": p_value((nulls <= observed).tolist()),
        "observed": observed,
        "null": model,
        "references": nulls.tolist(),
        "subsamples": len(labelings),
        "reference_repeats": batch,
        "starts": data.starts,
    }
    consensus = _describe(data, p.k, labelings, clusters, table, shuffled[:HEAT_MAP_ROWS])
    value, error = 1 - observed / expected, float(nulls.std()) / expected
    return Score(value, error, data.sample_size, None, details | consensus.to_details())


def _subsample_labels(
    rows: Population, fraction: float, replicate: int, settings: list[Setting]
) -> dict[Setting, Labels]:
    part = rows.subsample(replicate, fraction, settings)
    labelings = np.full((len(part.fits), rows.n), ABSENT, np.int32)
    if part.fits:
        labelings[:, part.rows] = list(part.fits.values())
    return dict(zip(part.fits, labelings))


def _ambiguity(
    lower: float, upper: float, labelings: Labels, table: PairTable | None = None
) -> float:
    """PAC. A subsample that collapsed leaves every pair in doubt, though it puts none together."""
    sound = labelings.max(axis=1) > NOISE
    if table is None or not sound.all():
        table = pair_table(labelings[sound])
    ambiguous = table.share((table.values > lower) & (table.values < upper))
    return float(np.where(sound, ambiguous, 1.0).mean())


def _describe(
    data: Population, k: int, labelings: Labels, clusters: Labels, table: PairTable, shown: Indices
) -> Consensus:
    rows = np.arange(data.n) if data.rows is None else data.rows
    sums, partners = (np.bincount(clusters + 1, x, k + 1)[1:] for x in (table.sums, table.partners))
    items = table.sums / table.partners
    shown = shown[np.lexsort((-items[shown], clusters[shown]))]
    shares = table.counts / max(table.counts.sum(), 1)
    steps = np.bincount(np.searchsorted(CDF_GRID, table.values), shares, len(CDF_GRID))
    return Consensus(
        np.cumsum(steps),
        float(1 - shares @ table.values),
        sums / partners,
        rows,
        items,
        rows[shown],
        clusters[shown],
        consensus_matrix(labelings[:, shown]),
    )
