"""Machine code is kept for as long as its source stands, and never stands in a run's way."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from whichk.geometry.kernels.compiling import kernel

from .inner import (
    scaled,
)

@kernel
def answer(x):
    return scaled(x)
"""
INNER = """
from whichk.geometry.kernels.compiling import kernel

from . import constants

@kernel
def scaled(x):
    return constants.FACTOR * x
"""
CALL = """
from package.kernels import answer
print(answer(2), "loaded" if answer.stats.cache_hits else "compiled")
"""
# Modes do not stop root, so the system's refusal is simulated.
READ_ONLY = """
import os, sys

def refuse_writing(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (is_write or event == "os.mkdir") and not isinstance(arguments[0], int):
        if not os.path.abspath(arguments[0]).startswith((os.path.abspath("work"), "/dev/")):
            raise PermissionError(13, "Permission denied")

sys.addaudithook(refuse_writing)
"""


def python(code):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run([sys.executable, "-Bc", code], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def package(folder):
    (folder / "package").mkdir()
    files = {"__init__": "", "kernels": KERNELS, "inner": INNER, "constants": "FACTOR = 3"}
    for name, text in files.items():
        (folder / "package" / f"{name}.py").write_text(text)
    return folder / "package"


def test_only_a_change_in_what_a_kernel_imports_compiles_it_again(package):
    assert python(CALL) == "6 compiled"
    (package / "unrelated.py").write_text("FACTOR = 4")
    os.utime(package / "kernels.py", (0, 0))
    assert python(CALL) == "6 loaded"
    (package / "constants.py").write_text("FACTOR = 5")
    assert python(CALL) == "10 compiled"


def test_a_cache_that_cannot_be_written_or_was_cut_short(package):
    assert python("import package.kernels\n" + READ_ONLY + CALL) == "6 compiled"
    python(CALL)
    for file in package.glob("__pycache__/*.nbi"):
        file.write_bytes(file.read_bytes()[:40])
    assert [python(CALL), python(CALL)] == ["6 compiled", "6 loaded"]


def test_a_run_with_a_read_only_install_and_home(folder):
    (folder / "work").mkdir()
    run = """
from whichk.cli import main

quick = ["k=[2,3]", "criteria=[calinski_harabasz]", "recommend=false"]
sys.exit(main(["run", *quick, "--db", "work/a.db"]))
"""
    assert "calinski_harabasz" in python(READ_ONLY + run)


HELPERS = """
import numpy, psutil
from whichk.geometry.distances import tile
from whichk.runner.execution.compiling_ahead import compiling_ahead

with compiling_ahead(spare_cores=1):
    tile(numpy.ones((2, 2)))
    during = len(psutil.Process().children())
print(during, len(psutil.Process().children()))
"""


def test_a_helper_compiles_only_while_the_cache_is_empty_and_ends_with_the_run(folder):
    code = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(folder / 'cache')!r}" + HELPERS
    assert [python(code), python(code)] == ["1 0", "0 0"]


def test_the_helpers_steps_still_run():
    line = [sys.executable, "-m", "whichk.runner.execution.compiling_ahead", "0", str(os.getpid())]
    assert subprocess.run(line, capture_output=True, text=True).stderr == ""
