"""The model is only as good as the features it was trained on are unchanged.

After a deliberate change, raise `VERSION` in recommendation/decision/model.py, and run this file
as a script to write the new values. Retrain too, unless only the sample's random draws changed.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from whichk.datasets.generators import generate
from whichk.recommendation.decision.model import VERSION, load_model
from whichk.recommendation.features.table import describe_candidates
from whichk.recommendation.pipeline import recommend_matrix
from whichk.recommendation.sampling.sample import Data, draw_sample

GOLDEN = Path(__file__).with_name("golden_features.json")


def feature_means():
    """Over the candidates of data in a plane, in many columns, and with a flag."""
    rng, classes = np.random.default_rng(0), np.arange(120) % 3
    plane = rng.normal(size=(120, 2)) + np.array([[0, 0], [5, 0], [0, 4]])[classes]
    wide = rng.normal(size=(120, 14)) + rng.normal(size=(3, 14))[classes]
    flagged = np.column_stack([wide[:, :3] * [1, 9, 80], (classes + rng.random(120) > 1.3)])
    tables = [describe_candidates(draw_sample(Data(X), 0), 0)[1] for X in (plane, wide, flagged)]
    means = np.array([each.values.mean(axis=0, dtype=float) for each in tables])
    return dict(zip(tables[0].names, means.T.round(3).tolist()))


def test_no_feature_changes_without_the_version():
    golden, found = json.loads(GOLDEN.read_text()), feature_means()
    assert golden["version"] == VERSION and tuple(found) == load_model().names
    # Another processor's rounding may change a candidate or two among some hundreds.
    changed = [
        name
        for name, means in found.items()
        if means != pytest.approx(golden["means"][name], rel=0.03, abs=0.03)
    ]
    assert not changed


def accuracy_on(name):
    made = generate(name, 1, n=300)
    return adjusted_rand_score(made.labels, recommend_matrix(made.X).labels)


def test_accuracy_on_new_shapes_stays_above_its_floor():
    names = "overlapping unbalanced elongated rings moons figures uniform correlated skewed"
    assert np.mean([accuracy_on(name) for name in names.split()]) >= 0.85


def test_accuracy_on_each_realistic_set_stays_above_its_floor():
    # Each is a little under the packaged model's score. A mean alone would hide the loss of a set.
    floors = {"cell_types": 0.47, "topics": 0.14, "pictures": 0.43, "specimens": 0.3}
    floors |= {"signals": 0.92, "documents": 1, "markers": 1}  # the last two have no clusters
    # The model finds none of the three kinds of tumour, so that set counts only in the mean.
    scores = {name: accuracy_on(name) for name in [*floors, "tumours"]}
    assert not {name: scores[name] for name in floors if scores[name] < floors[name]}
    assert np.mean(list(scores.values())) >= 0.54


if __name__ == "__main__":
    lines = ",\n".join(f"  {json.dumps(name)}: {means}" for name, means in feature_means().items())
    GOLDEN.write_text(f'{{"version": {VERSION}, "means": {{\n{lines}\n}}}}\n')
