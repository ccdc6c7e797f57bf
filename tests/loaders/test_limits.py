"""A file past any stated limit is refused, in a process that may map no more than 2 GB."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import loaders
from tests.loaders.excesses import EXCESSES, OPTIONS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_AS")

PROGRAM = """
import ast, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000, 2_000_000_000))
import loaders
try:
    loaders.load(sys.argv[1], **ast.literal_eval(sys.argv[2]))
except loaders.LevelError as error:
    print(error.message)
"""


def refusal_under_the_cap(path, **options):
    # numpy's BLAS would otherwise reserve address space for each of the machine's cores.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    root, command = (
        Path(loaders.__file__).parents[1],
        [sys.executable, "-c", PROGRAM, path, repr(options)],
    )
    return subprocess.check_output(command, cwd=root, env=environment, text=True)


@pytest.mark.parametrize("name", EXCESSES)
def test_an_excess_is_refused(tmp_path, name):
    cause, make = EXCESSES[name]
    made = make()
    for file, text in (made if isinstance(made, dict) else {name: made}).items():
        (tmp_path / file).write_text(text, "utf-8")
    assert cause in refusal_under_the_cap(tmp_path / name, **OPTIONS.get(name, {}))


@pytest.mark.parametrize("suffix", [".brd", ".bzw", ".ghost", ".xml", ".tmx", ".tmj", ".json"])
def test_a_file_larger_than_the_memory_is_refused(tmp_path, suffix):
    path = tmp_path / f"huge{suffix}"
    path.touch()
    os.truncate(path, 3_000_000_000)
    assert "too large" in refusal_under_the_cap(path)
