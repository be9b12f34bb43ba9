"""Every table compiles with booktabs alone, and stays on the page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import customers
from whichk.cli.showing.typesetting import latex_table

TABLES = [
    *(["picks"], ["picks", "--history"], ["scores"], ["labels", "--k", "4", "--details"]),
    *(["profile", "--k", "4", "--view", view] for view in ("clusters", "stability", "columns")),
    *(["consensus", "--k", "4"], ["consensus", "--view", "k"], ["history"]),
    *(["compare", "--view", view] for view in ("criteria", "agreement", "ranks", "datasets")),
    ["compare", "--against", "silhouette"],
    *(["surrogates", "--view", view] for view in ("correlations", "best", "groups")),
    *(["list", what] for what in ("measures", "rules", "clusterers", "datasets", "studies")),
    *(["list", "runs"], ["list", "levels"], ["sql", "SELECT * FROM v_runs"]),
]


@pytest.fixture
def compiled():
    if not shutil.which("pdflatex"):
        assert not os.environ.get("CI"), "pdflatex must be installed for continuous integration"
        pytest.skip("pdflatex is not installed")

    def check(*tables, size=10):
        preamble = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
        Path("t.tex").write_text("\n\n".join([preamble, *tables, r"\end{document}"]), "utf-8")
        line = ["pdflatex", "-draftmode", "-interaction=batchmode", "-halt-on-error", "t.tex"]
        done = subprocess.run(line, capture_output=True)
        log = Path("t.log").read_text("utf-8", "replace")
        assert not re.findall("^(?:!|Overfull|Missing character).*", log, re.MULTILINE)
        assert done.returncode == 0

    return check


def test_every_kind_of_table(cli, compiled):
    names = {"age": "IFN-γ", "income": "Доход", "visits": "访问", "spend": "wydatki_bieżące"}
    customers(60).rename(columns=names).to_csv("γ.csv", index=False)
    criteria = "criteria=[silhouette,calinski_harabasz,pac]"
    study = "dataset.label=segment", "dataset.id=customer_id", "k.max=4", "recommend=false"
    tables = [cli("run", "γ.csv", *study, criteria, "--format", "latex").out]
    tables += [cli(*line, "--format", "latex").out for line in TABLES]
    for size in (10, 11, 12):
        compiled(*tables, size=size)


def test_any_character(compiled):
    codes = [*range(0x20, 0x530), *range(0x1E00, 0x2300), *range(0x530, 0x1FFFF, 97)]
    characters = [each for each in map(chr, codes) if each.isprintable()]
    # A line full of each, so that none is wider than it is taken for.
    rows = [[each * (100 if ord(each) < 0x180 else 3)] for each in characters]
    compiled(latex_table([["text"], *rows], [False]))


def test_awkward_shapes(compiled):
    shapes = [
        [["no", "rows"]],
        [["tall", "word"], ["many words " * 900, "W" * 300]],
        [[f"a long heading {i}" for i in range(60)], *[["-1234.5"] * 60] * 80],
    ]
    compiled(*(latex_table(each, [True] * len(each[0])) for each in shapes), size=12)


def test_text_is_kept_for_the_engines_that_can_set_it():
    table = latex_table([["name"], ["γδ ≥ é"], ["中ệ"]], [False])
    assert r"$\gamma$$\delta$ $\geq$ é" in table
    assert r"\whichktext{中}{{[}U+4E2D{]}}\whichktext{ệ}{e}" in table


def test_a_table_in_parts_loses_no_cell_and_each_part_names_its_rows():
    rows = [[f"row{i}", *(f"{i}.{j}" for j in range(20))] for i in range(50)]
    heading = ["name", *(f"c{j}" for j in range(20))]
    found = {}
    for part in latex_table([heading, *rows], [False] * 21).split(r"\toprule")[1:]:
        lines = [re.findall(r"[\w.]+", line) for line in part.splitlines() if "&" in line]
        for name, *values in lines[1:]:
            found |= {(name, title): value for title, value in zip(lines[0][1:], values)}
    assert found == {(f"row{i}", f"c{j}"): f"{i}.{j}" for i in range(50) for j in range(20)}
