from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support import blobs
from whichk import InputError, recommend
from whichk.recommendation.decision.model import SHIPPED, load_model, model_version
from whichk.recommendation.sampling.sample import Data
from whichk.recommendation.training import models as training
from whichk.recommendation.training.evaluation import judge, leave_families_out
from whichk.recommendation.training.examples import make_example
from whichk.recommendation.training.fitting import Settings, calibrated, fit_model
from whichk.recommendation.training.problems import Problem, generated_problem, lessons


@pytest.fixture(scope="module")
def examples():
    sets = [(2 + seed % 3, *blobs(30, 2, 2 + seed % 3, seed)) for seed in range(18)]
    return [make_example(Problem("blobs", f"k{k}", Data(X), labels, (k,))) for k, X, labels in sets]


def test_the_packaged_model_is_small_plain_arrays():
    assert SHIPPED.stat().st_size < 1_000_000
    with np.load(SHIPPED, allow_pickle=False) as file:
        assert {file[name].dtype.kind for name in file} == {"f", "U"}


def test_a_new_model_learns_and_survives_saving(examples, folder):
    model = fit_model(examples[:12], Settings(networks=1, epochs=40))
    assert all(judge(model, each).hit for each in examples[12:])
    model.save(folder / "new.npz")
    table = examples[0].table
    assert load_model("new.npz").shares(table) == pytest.approx(model.shares(table), abs=0.01)
    assert model_version("new.npz") != model_version()
    assert recommend(blobs(30, 2, 3, 99)[0], model="new.npz").k == 3


def test_no_example_is_judged_by_a_model_that_saw_its_family(examples):
    seen = []

    def fit(some):
        seen.append({each.family for each in some})
        return load_model()

    outcomes = leave_families_out(examples, fit, 3)
    assert seen == [{"k3", "k4"}, {"k2", "k4"}, {"k2", "k3"}]
    assert all(outcome.example is each for outcome, each in zip(outcomes, examples))


def test_calibration_recovers_the_true_rates():
    rng, low, high = np.random.default_rng(0), [0, 1, 1], [4, 1, 1]
    signs = rng.choice([low, high], 4000)
    model = calibrated(load_model(), signs, rng.random(4000) < np.where(signs[:, 0], 0.8, 0.3))
    assert [model.confidence(low), model.confidence(high)] == pytest.approx([0.3, 0.8], abs=0.03)


def test_further_training_starts_from_the_model_and_leaves_it_alone(examples):
    packaged, table = load_model(), examples[0].table
    before = packaged.shares(table)
    further = fit_model(examples, Settings(epochs=1, rate=1e-6), packaged)
    assert further.shares(table) == pytest.approx(before, abs=0.01)
    assert np.array_equal(packaged.shares(table), before)


def test_a_model_of_other_features_is_refused(folder):
    replace(load_model(), names=("k", "rows")).save(folder / "old.npz")
    with pytest.raises(InputError, match="another version"):
        recommend(blobs(30)[0], model="old.npz")


def test_training_on_ones_own_labelled_files(cli, folder, monkeypatch):
    monkeypatch.setattr(training, "FURTHER", replace(training.FURTHER, epochs=2))
    (folder / "sets").mkdir()
    for seed in range(2):
        X, labels = blobs(30, 2, 3, seed)
        pd.DataFrame(X, columns=["a", "b"]).assign(kind=labels).to_csv(
            f"sets/{seed}.csv", index=False
        )
    arguments = "train --data sets --label kind --rounds 0 --jobs 1 -o mine.npz --evaluate"
    records = cli(*arguments.split(), "--format", "json").records
    assert records[0]["method"] == "recommended" and records[0]["misses"] == 0
    assert len(records) > 8 and model_version("mine.npz") != model_version()
    assert "--label" in cli("train", "--data", "sets", "-o", "x.npz", status=2).err


def test_training_on_a_stored_study(cli, monkeypatch):
    monkeypatch.setattr(training, "FURTHER", replace(training.FURTHER, epochs=1))
    quick = "dataset=iris", "criteria=[]", "k=3", "recommend=false"
    cli("run", *quick, "study=labelled")
    cli("run", *quick, "study=bare", "dataset.label=false")
    line = "train", "--rounds", 0, "--jobs", 1, "-o", "mine.npz", "--study"
    assert "from 1 set." in cli(*line, "labelled").err
    assert model_version("mine.npz") != model_version()
    assert "no labelled dataset" in cli(*line, "bare", status=2).err


def test_a_model_from_scratch_is_judged_on_families_that_it_has_not_seen(examples, monkeypatch):
    monkeypatch.setattr(training, "Settings", lambda networks=1: Settings(networks, epochs=40))
    model, outcomes = training.from_scratch(examples)
    assert [each.example for each in outcomes] == examples
    assert all(each.model is not model for each in outcomes)
    assert all(judge(model, each).hit for each in examples)


def test_every_training_set_has_the_classes_that_it_claims():
    for name, seed in lessons(range(1)):
        problem = generated_problem(name, seed)
        assert len(problem.labels) == problem.data.n, name
        assert (len(set(problem.labels) - {-1}),) == problem.true_k, name


def test_a_file_that_is_no_model_is_refused(folder):
    (folder / "text.npz").write_text("not a model")
    np.savez(folder / "objects.npz", names=np.array([{}], object))
    for name in ("text.npz", "objects.npz", "absent.npz"):
        with pytest.raises(InputError, match="whichk train"):
            recommend(blobs(30)[0], model=name)
