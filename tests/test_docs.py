"""The manual's commands run, its links lead somewhere, and its tables are the registry's."""

import doctest
import re
import shlex
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
import yaml

import whichk
from support import ROOT, customers
from whichk.runner import catalogue

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, cli):
    """A block whose first line is a comment with a file's name is saved as that file."""
    customers().to_csv("customers.csv", index=False)
    names = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "yaml":
            yaml.safe_load(code)
        else:
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                run_line(line, cli)


def run_line(line, cli):
    words = shlex.split(line, comments=True)
    if words[0] != "whichk":
        subprocess.run(line, shell=True, check=True)
    elif words[-2] == ">":
        Path(words[-1]).write_text(cli(*words[1:-2]).out)
    else:
        cli(*words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_the_readme_shows_real_output(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    shown = re.search(
        r"```text\n(Recommended for iris.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL
    )

    def outline(text):  # the last digit of a confidence may differ between processors
        return re.sub(r"0\.\d+|\s+", " ", text).split()

    assert outline(shown[1]) == outline(cli("run").out)


def table(records, columns):
    def cell(name, value):
        text = {True: "yes", False: "no", None: ""}.get(value, value)
        return f"`{text}`" if name == "name" else text.replace("|", "\\|")

    lines = [[name.replace("_", " ").capitalize() for name in columns], ["---"] * len(columns)]
    lines += [[cell(name, record[name]) for name in columns] for record in records]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def registry_tables():
    built_in = [each for each in catalogue.measures() if each["source"]]
    columns = ["name", "formula", "better", "rule", "says_one", "options", "cost", "source"]
    for kind in ("internal", "stability", "external"):
        shown = [c for c in columns if kind != "external" or c not in ("rule", "says_one")]
        yield "measures", kind, table([each for each in built_in if each["kind"] == kind], shown)
    yield "measures", "rules", table(catalogue.rules(), ["name", "picks", "options"])
    yield (
        "clusterers",
        "clusterers",
        table(catalogue.clusterers(), ["name", "summary", "options", "metrics"]),
    )


def with_current_tables(name):
    text = (ROOT / "docs" / f"{name}.md").read_text("utf-8")
    for page, marker, current in registry_tables():
        if page == name:
            start = text.index("\n", text.index(f"<!-- {marker}")) + 1
            text = text[:start] + current + text[text.index("<!-- end", start) :]
    return text


@pytest.mark.parametrize("name", ["measures", "clusterers"])
def test_the_tables_are_the_registrys(name):
    """`python tests/test_docs.py` rewrites them."""
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == with_current_tables(name)


def test_docstring_examples():
    modules = {import_module(getattr(whichk, name).__module__) for name in whichk.__all__}
    results = [doctest.testmod(module) for module in modules]
    assert sum(each.attempted for each in results) and not any(each.failed for each in results)


if __name__ == "__main__":
    for name in ("measures", "clusterers"):
        (ROOT / "docs" / f"{name}.md").write_text(with_current_tables(name), "utf-8")
