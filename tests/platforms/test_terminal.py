"""What a person sees on a terminal."""

import io
import re
import sys

import pytest
from made_up import store

import whichk
from whichk.cli import main


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(monkeypatch):
    """Runs the command with its output on a terminal of 60 columns."""

    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "60")
        monkeypatch.setattr(sys, "stdout", terminal := Terminal())
        assert main(list(arguments)) == 0
        return terminal.getvalue()

    return run


def without_styles(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_a_long_cell_is_wrapped_and_nothing_is_cut(shown):
    store("whichk.db", "s", "d", {"a": 2})
    words = [f"word{i}" for i in range(40)] + ["[bold]x[/bold]"]
    text = without_styles(shown("sql", f"SELECT '{' '.join(words)}' AS text"))
    assert text.split() == ["text", *words] and max(map(len, text.splitlines())) <= 60


def test_styles_add_nothing_to_the_words(cli, shown):
    cli("run", "criteria=[silhouette]", "k.max=3", "recommend=false")
    plain, styled = cli("picks").out, shown("picks")
    assert styled != plain and without_styles(styled).split() == plain.split()


def test_a_name_cannot_steer_the_terminal(shown):
    store("whichk.db", "s", "wipe\x1b[2J\x07", {"a": 2})
    for line in (["picks"], ["list", "runs", "--format", "markdown"]):
        text = without_styles(shown(*line))
        assert "\x1b" not in text and "\x07" not in text and "x07" in text


def test_the_version_is_the_packages(cli):
    assert cli("--version").out == f"whichk {whichk.__version__}\n"
