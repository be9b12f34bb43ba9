"""The manual's commands run, and its output and tables are the program's.

`python tests/test_docs.py [PAGE ...]` rewrites the shown output, the tables and the pictures.
"""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import manual
import pytest
from manual import DOCS, PAGES, README

# What a page's prose takes its output to say. If that changes, rewriting the output is not enough.
RELIED_ON = {
    "tutorial": [
        "for birds: k = 3,",
        r"for cloud: no clusters",
        "no natural clusters",
        r"for iris: k = [23], confidence 0\.[0-8]",
        "no gap.*\n.*no gap",
    ],
    "customers": [
        "for shop: k = 4,",
        r"3 Big baskets .* high basket",
        "1603,.*True",
        r"3 Big baskets +\d+% +\d+%\n",
    ],
    "surveys": ["k = 3 .* latent_class_bic"],
    "tumours": ["k = 3 .* pac"],
    "topics": ["for tickets: k = 12,", "'unsubscribe'"],
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_is_shown(page, monkeypatch):
    monkeypatch.setenv("COLUMNS", manual.COLUMNS)
    shown = page.read_text("utf-8")
    current = manual.run_page(shown)
    assert manual.with_digits_of(shown, current) == manual.words_and_figures(shown)
    assert not missing_from(page, current)
    for picture in manual.pictures(page):
        assert picture.exists() and Path(picture.name).exists()


def missing_from(page, text):
    printed = " ".join(code for kind, code in manual.BLOCK.findall(text) if kind == "text output")
    return [each for each in RELIED_ON.get(page.stem, ()) if not re.search(each, printed)]


@pytest.mark.parametrize(
    ("current", "is_same"),
    [
        ("k = 4, confidence 0.92;  sizes 1,210", True),
        ("k = 5, confidence 0.91; sizes 1,200", False),
        ("k = 4, confidence 0.81; sizes 1,200", False),
        ("k = 4, certainty 0.91; sizes 1,200", False),
        ("k = 4, confidence 0.91; sizes 1,200, 3", False),
        ("k = 4, confidence 0.91", False),
    ],
)
def test_only_last_digits_may_differ(current, is_same):
    shown = "k = 4, confidence 0.91; sizes 1,200"
    assert (manual.with_digits_of(shown, current) == manual.words_and_figures(shown)) == is_same


def test_the_tables_are_the_registrys():
    for page in PAGES:
        text = page.read_text("utf-8")
        assert text == manual.with_current_tables(text), page


def test_the_readme_shows_the_first_run_and_its_links_lead_somewhere():
    """Building the site checks the other pages' links."""
    text = README.read_text("utf-8")
    assert manual.FIRST_RUN.search(text)
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text):
        assert (README.parent / target).exists(), target


def rewrite(page):
    text = manual.with_current_tables(page.read_text("utf-8"))
    if "```text output" in text or manual.FIRST_RUN.search(text) or manual.pictures(page):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            text = manual.run_page(text)
            for picture in manual.pictures(page):
                shutil.copyfile(picture.name, picture)
    page.write_text(text, "utf-8")
    return [f"{page.relative_to(DOCS)} relies on {each!r}" for each in missing_from(page, text)]


if __name__ == "__main__":
    os.environ["COLUMNS"] = manual.COLUMNS
    os.environ.pop("WHICHK_DB", None)
    pages = [Path(each).resolve() for each in sys.argv[1:]] or PAGES
    sys.exit("\n".join(problem for page in pages for problem in rewrite(page)) or None)
