"""Formats from outside the project: registered from Python, or installed with an entry point."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import loaders
from loaders import Box, Entity, Level, LevelError, Location, _registry

PLUG_IN = """
from loaders import Entity, Level
def read(text, file):
    return Level(width=9, height=9, entities=[Entity(word, 0, 0) for word in text.split()])
"""


def read_widths(text, file, height=1):
    boxes = []
    for number, line in enumerate(text.splitlines(), 1):
        if line == "bad":
            raise LevelError(Location(file, number), "a bad line")
        boxes.append(Entity("box", 0, number, Box(int(line), height)))
    return Level(width=9, height=9, entities=boxes)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(_registry, "_registered", {})
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay a package out as pip would, given its entry point's line and its code."""

    def lay_out(name, entry_point, code):
        info = tmp_path / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[centitick.formats]\n{entry_point}\n")
        (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, name, raising=False)

    return lay_out


def test_a_function_is_a_format(refusal):
    loaders.register_format("Widths", read_widths)
    Path("a.WIDTHS").write_bytes(b"\xef\xbb\xbf3\r\n4")
    level = loaders.load("a.WIDTHS", height=2)
    assert [entity.shape for entity in level.entities] == [Box(3, 2), Box(4, 2)]
    assert (level.format, level.location) == ("widths", Location("a.WIDTHS"))
    assert pickle.loads(pickle.dumps(level)) == level
    assert loaders.convert("a.WIDTHS", "a.json") == loaders.load("a.json")
    loaders.convert("a.WIDTHS", "b.widths")
    assert Path("b.widths").read_bytes() == Path("a.WIDTHS").read_bytes()
    assert refusal(loaders.load, "a.WIDTHS", heigth=2).remedy == "did you mean 'height'?"


def test_a_reader_fails_only_with_level_errors(refusal):
    loaders.register_format(".widths", read_widths)
    Path("a.widths").write_text("3\nbad")
    assert str(refusal(loaders.load, "a.widths")) == "a.widths:2:1: a bad line"
    Path("a.widths").write_text("three")
    assert isinstance(refusal(loaders.load, "a.widths").__cause__, ValueError)
    loaders.register_format(".widths", lambda text, file: None)
    assert "NoneType, not a Level" in refusal(loaders.load, "a.widths").message


def test_a_document_is_a_format(refusal):
    class Wide(loaders.Document):
        format = "wide"
        max_bytes = 3

        def build(self, options):
            return Level(width=int(self.to_text()), height=1)

    loaders.register_format(".wide", Wide)
    Path("a.wide").write_text("640")
    assert loaders.load("a.wide").width == 640
    assert "is 3 bytes" in refusal(loaders.read("a.wide").update, "1280").message


@pytest.mark.parametrize(
    ("extension", "reader", "error", "cause"),
    [
        (".TMX", read_widths, ValueError, "built-in"),
        ("a.b", read_widths, ValueError, "not an extension"),
        (read_widths, ".a", ValueError, "not an extension"),
        (".a", "module:name", TypeError, "a function of"),
        (".a", lambda text: None, TypeError, "a function of"),
        (".a", loaders.Document, TypeError, "define `build`"),
    ],
)
def test_a_bad_registration_is_refused(extension, reader, error, cause):
    with pytest.raises(error, match=cause):
        loaders.register_format(extension, reader)


def test_an_installed_format_is_found_beside_broken_ones(install, refusal):
    install("good_words", "words = good_words:read", PLUG_IN)
    install("no_import", "oops = no_import:read", "import a_missing_module")
    install("no_metadata", "this line is damaged", "")
    for name in ("a.words", "a.oops", "a.txt"):
        Path(name).write_text("tree tree")
    assert ".oops or .words" in refusal(loaders.load, "a.txt").remedy
    assert "good_words" not in sys.modules
    assert loaders.load("a.words").kinds() == {"tree": 2}
    error = refusal(loaders.load, "a.oops")
    assert error.file == "a.oops"
    assert "no_import:read, cannot be loaded: ModuleNotFoundError" in error.message


def test_two_packages_for_one_extension_need_a_choice(install, refusal):
    install("one", "words = one:read", PLUG_IN)
    install("two", "words = two:read", PLUG_IN)
    Path("a.words").write_text("3")
    assert "one:read, two:read" in refusal(loaders.load, "a.words").message
    loaders.register_format(".words", read_widths)
    assert loaders.load("a.words").kinds() == {"box": 1}


def test_a_built_in_format_does_not_look_for_plug_ins():
    script = "import sys, loaders; loaders.load('wall'); print('importlib.metadata' in sys.modules)"
    root = Path(loaders.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"False"
