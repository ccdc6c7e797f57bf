"""A file past any stated limit is refused, in a process that may map no more than 2 GB."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import loaders
from tests.loaders.excesses import EXCESSES, OPTIONS
from tests.marks import slow_except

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


@pytest.mark.parametrize("name", slow_except(EXCESSES, "nesting.json", "nesting.xml"))
def test_an_excess_is_refused(tmp_path, name):
    cause, make = EXCESSES[name]
    made = make()
    for file, text in (made if isinstance(made, dict) else {name: made}).items():
        (tmp_path / file).write_text(text, "utf-8")
    assert cause in refusal_under_the_cap(tmp_path / name, **OPTIONS.get(name, {}))


@pytest.mark.parametrize(
    "suffix",
    slow_except(
        [".brd", ".bzw", ".ghost", ".xml", ".tmx", ".tmj", ".world", ".ldtk", ".json"], ".json"
    ),
)
def test_a_file_larger_than_the_memory_is_refused(tmp_path, suffix):
    path = tmp_path / f"huge{suffix}"
    path.touch()
    os.truncate(path, 3_000_000_000)
    assert "too large" in refusal_under_the_cap(path)


TILED_JSON = '{"width": 1, "height": 1, "tilewidth": 1, "tileheight": 1, "layers": [{"objects": ['
LEVEL_JSON = '{"version": 1, "metadata": {"parts": [{"a": [1]}]}, "entities": ['


@pytest.mark.parametrize(
    ("name", "head", "item", "line", "cause"),
    [
        ("a.bzw", "# A map", "box\nend", 1_000_002, "too many objects:"),
        ("a.bzw", "define d", " Zone\nend", 1_000_002, "too many objects:"),
        ("a.bzw", "# A map", "teleporter\nend", 4_002, "too many teleporters"),
        ("a.tmx", "<map><!-- <object/> --><objectgroup>", "<object/>", 500_002, "too many objects"),
        ("a.tmx", "<map>", "<a/><a/><a/><a/>", 500_001, "too many XML tags"),
        ("a.tmj", TILED_JSON, '{"name": "}"},', 500_002, "too many objects"),
        ("a.json", LEVEL_JSON, '{"parts": [{}]},', 250_002, "too many entities"),
        ("a.ghost", "2 2", "1", 500_000, "too many words"),
    ],
)
def test_an_excess_is_refused_at_its_line_before_parsing(
    tmp_path, refusal, name, head, item, line, cause
):
    # Most of these are also cut short, which a parser would report first.
    (tmp_path / name).write_text(f"{head}\n" + f"{item}\n" * 500_100, newline="\n")
    error = refusal(loaders.load, tmp_path / name)
    assert (error.line, cause in error.message) == (line, True)
