"""Runs the manual's pages, and writes what the program prints into them.

Blocks marked `sh` or `python` are run in order, in one folder for each page. One whose first line
is a comment with a file's name is saved as that file. A block marked `text output` shows what the
block before it prints, and a picture under images/ is the file of that name that the page draws.
"""

import contextlib
import io
import re
import shlex
import subprocess
from pathlib import Path

import yaml

from support import ROOT, customers
from whichk.cli import main
from whichk.runner import catalogue

README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
COLUMNS = "100"

BLOCK = re.compile(r"^```(sh|python|yaml|text output)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FIRST_RUN = re.compile(r"(?<=```text\n)Recommended for iris.*?(?=```)", re.DOTALL)
TABLE = re.compile(r"^(<!-- (?!end)(\w+)[^\n]*-->\n).*?(?=^<!-- end)", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(\d[\d,]*\d(?:\.\d+)?|\d(?:\.\d+)?)")


def run_page(text):
    """The page with the output that its examples give now. They run in the working folder."""
    customers().to_csv("customers.csv", index=False)
    names, printed = {"__name__": "manual"}, ""

    def run_block(block):
        nonlocal printed
        language, code = block.groups()
        if language == "text output":
            return f"```{language}\n{printed}```"
        printed = printed_by(run_code, language, code, names)
        return block[0]

    text = FIRST_RUN.sub(lambda _: printed_by(run_line, "whichk run"), text)
    return BLOCK.sub(run_block, text)


def printed_by(function, *arguments):
    """Standard output alone, since the notes on standard error hold times and paths."""
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        function(*arguments)
    return "".join(f"{line.rstrip()}\n" for line in stream.getvalue().strip("\n").splitlines())


def run_code(language, code, names):
    if named := re.match(r"# (\S+\.(py|yaml))\n", code):
        Path(named[1]).write_text(code, "utf-8")
    elif language == "python":
        exec(code, names)
    elif language == "yaml":
        yaml.safe_load(code)
    else:
        for line in filter(None, code.replace("\\\n", " ").splitlines()):
            run_line(line)


def run_line(line):
    words = shlex.split(line, comments=True)
    if words[0] != "whichk":
        print(subprocess.check_output(line, shell=True, encoding="utf-8"), end="")
    elif words[-2] == ">":
        Path(words[-1]).write_text(printed_by(run_line, shlex.join(words[:-2])), "utf-8")
    else:
        assert main(words[1:]) == 0, line


def pictures(page):
    """The pictures that a page shows, and that its commands draw."""
    text = page.read_text("utf-8")
    shown = [page.parent / each for each in re.findall(r"!\[[^]]*\]\((\S+)\)", text)]
    return [each for each in shown if f"-o {each.name}" in text]


def with_digits_of(shown, current):
    """The words of `current`, with the figures of `shown` where only the last digits differ.

    Those may differ between processors.
    """
    old, new = words_and_figures(shown), words_and_figures(current)
    return [a if is_close(a, b) else b for a, b in zip(old, new)] + new[len(old) :]


def words_and_figures(text):
    return NUMBER.sub(r" \1 ", text).split()


def is_close(a, b):
    if not (NUMBER.fullmatch(a) and NUMBER.fullmatch(b)):
        return False
    x, y = float(a.replace(",", "")), float(b.replace(",", ""))
    last_digit = 10.0 ** -len(a.partition(".")[2]) if "." in a else 0
    return abs(x - y) <= max(2.5 * last_digit, 0.02 * x)


def with_current_tables(text):
    """Fills each `<!-- NAME -->` ... `<!-- end -->` from the registries."""
    tables = registry_tables()
    return TABLE.sub(lambda found: found[1] + tables[found[2]], text)


def registry_tables():
    built_in = [each for each in catalogue.measures() if each["source"]]
    columns = [
        "name",
        "formula",
        "better",
        "rule",
        "says_one",
        "weights",
        "options",
        "cost",
        "source",
    ]
    tables = {
        "rules": table(catalogue.rules(), ["name", "picks", "options"]),
        "clusterers": table(
            catalogue.clusterers(), ["name", "summary", "options", "metrics", "weights"]
        ),
    }
    for kind in ("internal", "stability", "external"):
        shown = [
            c for c in columns if kind != "external" or c not in ("rule", "says_one", "weights")
        ]
        tables[kind] = table([each for each in built_in if each["kind"] == kind], shown)
    return tables


def table(records, columns):
    def cell(name, value):
        text = {True: "yes", False: "no", None: ""}.get(value, value)
        return f"`{text}`" if name == "name" else text.replace("|", "\\|")

    lines = [[name.replace("_", " ").capitalize() for name in columns], ["---"] * len(columns)]
    lines += [[cell(name, record[name]) for name in columns] for record in records]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
