"""Every public name is documented in numpydoc's form, with an example that runs."""

import doctest
import inspect
import re

import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

import whichk
from support import ROOT
from whichk.clusterers import registry as clusterers
from whichk.common.provenance import is_ours
from whichk.measures import registry as measures

# Users are given these, and never make one.
RESULTS = {"Level", "Partition", "Recommendation", "SavedClustering", "Selection"}


def methods(name):
    """Those of our own. A `Partition` is documented as a list of attributes."""
    owner = getattr(whichk, name)
    found = inspect.getmembers(owner, inspect.isfunction) if name != "Partition" else []
    return {f"{name}.{n}": each for n, each in found if not n.startswith("_") and is_ours(each)}


NAMES = {name: getattr(whichk, name) for name in whichk.__all__}
DOCUMENTED = NAMES | {title: each for name in NAMES for title, each in methods(name).items()}


@pytest.mark.parametrize("title", DOCUMENTED)
def test_parameters_and_results_are_documented(title):
    subject = DOCUMENTED[title]
    sections = NumpyDocString(inspect.cleandoc(subject.__doc__ or ""))
    assert any(sections["Summary"])
    if title in RESULTS:
        assert sections["Attributes"]
    elif not (inspect.isclass(subject) and issubclass(subject, Exception)):
        described = {n for each in sections["Parameters"] for n in re.findall(r"\w+", each.name)}
        assert described == set(inspect.signature(subject).parameters) - {"self"}
        assert inspect.isclass(subject) or sections["Returns"]


@pytest.mark.parametrize("title", DOCUMENTED)
def test_the_example_runs(title, monkeypatch):
    monkeypatch.setattr(measures, "_MEASURES", dict(measures.measures()))
    monkeypatch.setattr(clusterers, "_CLUSTERERS", dict(clusterers.clusterers()))
    subject = DOCUMENTED[title]
    names = {"__name__": "example", "np": np, **NAMES}
    test = doctest.DocTestParser().get_doctest(subject.__doc__ or "", names, title, None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert not outcome.failed
    assert outcome.attempted or title not in NAMES


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert sorted(re.findall(r":: whichk\.(\w+)", page)) == sorted(NAMES)
