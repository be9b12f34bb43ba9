"""Tables for documents, other encodings, and every way of writing a file."""

import csv
import io
import math
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from made_up import store
from markdown_it import MarkdownIt

from support import customers

QUICK = ("recommend=false", "criteria=[silhouette,calinski_harabasz]", "k.max=5")
AWKWARD = r"[a_b] | *c* _d_ 5% & $x^2$ #1 {y} ~ <i> \n -- `e`"
QUERY = f"SELECT '{AWKWARD}' AS some_text, -2.5 AS n UNION ALL SELECT NULL, 10"
EXPORTS = [
    ("labels", "--k", "4", "-o", "out.csv"),
    ("scores", "-o", "out.parquet"),
    ("plot", "-o", "out.svg"),
    ("report", "-o", "out.html"),
]


@pytest.fixture
def stored(cli):
    customers().to_csv("c.csv", index=False)
    cli("run", "c.csv", "study=ΣŁ", "dataset.label=segment", *QUICK)


def rendered_cells(markdown):
    tokens = MarkdownIt().enable("table").parse(markdown)
    assert (tokens[0].type, tokens[-1].type) == ("table_open", "table_close")
    cells = [token.children for token in tokens if token.type == "inline"]
    assert all(part.type == "text" for cell in cells for part in cell)
    return ["".join(part.content for part in cell) for cell in cells]


def test_markdown_reads_back_as_the_same_text(cli, stored):
    shown = cli("sql", QUERY, "--format", "markdown").out
    assert rendered_cells(shown) == ["some_text", "n", AWKWARD, "-2.5", "", "10"]
    cli("sql", QUERY, "-o", "t.md")
    assert Path("t.md").read_text() == shown


def test_latex_is_booktabs_with_its_text_escaped(cli, stored):
    cli("sql", QUERY, "-o", "t.tex")
    assert [" ".join(line.split()) for line in Path("t.tex").read_text().splitlines()] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"some\_text & n \\",
        r"\midrule",
        r"{[}a\_b{]} \textbar{} {*}c{*} \_d\_ 5\% \& \$x\textasciicircum{}2\$ \#1 \{y\} "
        r"\textasciitilde{} \textless{}i\textgreater{} \textbackslash{}n -{}- {`}e{`} & $-$2.5 \\",
        r"& 10 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_commands_that_print_prose_give_one_table(cli, stored):
    commands = [["picks"], ["history"], ["compare"], ["surrogates"], ["list", "runs"]]
    for line in [*commands, ["run", "c.csv", *QUICK], ["compare", "--against", "silhouette"]]:
        assert rendered_cells(cli(*line, "--format", "markdown").out)
        latex = cli(*line, "--format", "latex").out
        assert latex.startswith(r"\begin{tabular}") and latex.endswith("\\end{tabular}\n")


def test_a_pipe_in_a_windows_encoding_loses_no_letter(stored):
    def piped(*arguments):
        line, env = [sys.executable, "-m", "whichk", *arguments], os.environ.copy()
        env["PYTHONIOENCODING"] = "cp1252"
        return subprocess.run(line, capture_output=True, env=env, check=True).stdout.decode()

    assert "ΣŁ" in piped("list", "studies")
    assert next(csv.DictReader(io.StringIO(piped("picks", "--format", "csv"))))["study"] == "ΣŁ"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
@pytest.mark.parametrize("private", ["c.csv", "whichk.db"])
def test_no_export_is_more_readable_than_what_it_came_from(cli, stored, private):
    os.chmod(private, 0o600)
    for line in EXPORTS:
        cli(*line)
        assert stat.S_IMODE(os.stat(line[-1]).st_mode) == 0o600, line


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_assigned_rows_are_as_private_as_their_file(cli, stored):
    customers(seed=1).to_csv("new.csv", index=False)
    os.chmod("new.csv", 0o600)
    cli("labels", "--k", "4", "--assign", "new.csv", "-o", "out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o600


@pytest.mark.parametrize("line", EXPORTS)
def test_a_full_disk_keeps_the_previous_file(cli, stored, line):
    resource = pytest.importorskip("resource")
    cli(*line)
    before, names = Path(line[-1]).read_bytes(), os.listdir()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, usual[1]))
    try:
        refused = cli(*line, status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert f"Cannot write {line[-1]}" in refused.err
    assert Path(line[-1]).read_bytes() == before and sorted(os.listdir()) == sorted(names)


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)"])
def test_no_text_in_a_csv_is_a_formula(cli, text):
    store("whichk.db", "s", "d", {"a": 2})
    shown = cli("sql", f"SELECT '{text}' AS t, -1 AS n", "--format", "csv").out
    assert shown.split() == ["t,n", f"'{text},-1"]


def test_json_keeps_the_sign_of_infinity(cli):
    store("whichk.db", "s", "d", {"a": 2})
    found = cli("sql", "SELECT 1e999 AS high, -1e999 AS low", "--format", "json").records
    assert found == [{"high": math.inf, "low": -math.inf}]


def test_no_table_replaces_a_database_of_any_name(cli):
    for name in ("whichk.db", "other.csv"):
        store(name, "s", "d", {"a": 2})
    before = Path("other.csv").read_bytes()
    assert "is a database" in cli("picks", "-o", "other.csv", status=2).err
    assert Path("other.csv").read_bytes() == before
