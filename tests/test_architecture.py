"""Data flows one way, and commands import only what they need."""

import ast
import re
import subprocess
import sys
from itertools import chain

import pytest

from support import LAYERS, ROOT

NOT_MATHEMATICS = {
    "hydra",
    "omegaconf",
    "sqlalchemy",
    "sqlite3",
    "pathlib",
    "os",
    "io",
    "matplotlib",
}


def imports(package):
    """The first part of every imported name, with relative ones resolved."""
    for file in (ROOT / package).rglob("*.py"):
        if file.parent.name == "versions":  # Alembic loads these by path, outside any package
            continue
        parents = file.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                start = parents[: len(parents) - node.level + 1] if node.level else ()
                yield (*start, (node.module or node.names[0].name).split(".")[0])[0]


@pytest.mark.parametrize("package", LAYERS)
def test_a_folder_uses_only_those_before_it(package):
    assert not set(imports(package)) & {"whichk", *LAYERS[LAYERS.index(package) + 1 :]}


@pytest.mark.parametrize("package", ["measures", "clusterers"])
def test_measures_and_clusterers_are_mathematics_only(package):
    assert not set(imports(package)) & NOT_MATHEMATICS


def test_nothing_is_pickled():
    assert not any("pickle" in set(imports(package)) for package in LAYERS)


def test_commands_import_only_what_they_need():
    unneeded = {
        "run": {"sklearn", "pandas", "matplotlib"},
        "picks": {"numpy", "numba", "pandas", "hydra", "alembic"},
        "--help": {"numpy", "sqlalchemy", "hydra", "rich"},
    }
    script = "import sys; from whichk.cli import main; assert not main(); print(*sys.modules)"
    for command, modules in unneeded.items():
        done = subprocess.run(
            [sys.executable, "-c", script, command], capture_output=True, text=True, check=True
        )
        assert not modules & set(done.stdout.splitlines()[-1].split())


def test_the_help_lists_each_command_once_under_a_job(cli):
    jobs = re.findall(r"^(\w[\w ]+)\n((?:  \w+ .*\n)+)", cli("--help").out, re.MULTILINE)
    listed = {job: re.findall(r"^  (\w+)", lines, re.MULTILINE) for job, lines in jobs}
    files = (ROOT / "cli/commands").glob("[!_]*.py")
    assert sorted(chain(*listed.values())) == sorted(file.stem for file in files)
    assert listed["Choose k"][:2] == ["run", "picks"]
