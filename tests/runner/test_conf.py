"""The packaged groups mean what their names say, and the experiments have their stated sizes."""

import pytest

from whichk.runner.spec.grid import group_files, group_settings
from whichk.runner.spec.jobs import read_jobs

SPELLINGS = {"standardise": "standardize", "median_center": "median_centre"}


def choices(group):
    found = {name: group_settings(group, name, None) for name in group_files(group, None)}
    assert found
    return found.items()


def test_each_choice_selects_what_it_is_named_for():
    for name, settings in choices("clusterer"):
        assert settings["name"] == name
    for name, settings in choices("dataset"):
        assert settings.get("generator", settings.get("bundled")) == name
    for name, settings in choices("preprocess"):
        assert settings["steps"] == ([] if name == "none" else [SPELLINGS.get(name, name)])


@pytest.mark.parametrize(
    ("experiment", "runs"),
    [("arbelaitz", 648), ("milligan_cooper", 108), ("tibshirani", 5 * 10)],
)
def test_an_experiment_has_the_runs_of_its_design(experiment, runs):
    assert len(read_jobs([f"experiment={experiment}"]).specs) == runs
