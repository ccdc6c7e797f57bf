"""The ways in which people save a file give the clean file's level, or a message with the cause."""

import codecs
import re
import shutil
from pathlib import Path

import pytest

import loaders
from loaders.level_json import LevelDocument

LEVELS = Path(loaders.__file__).with_name("levels")
# For each sample: the words whose letter case is free, and a name that may have accents.
SAMPLES = {
    "wall.brd": (rb"(?<=\[)/?\w+|\w+(?==)|%board", "first board"),
    "arena.bzw": (rb"(?m)^ *(end|box|pyramid|world|position|size|rotation)\b", "half"),
    "cellar/map.ghost": (None, None),
    "harbour.xml": (None, "docker"),
    "hills.tmx": (None, "ferry"),
    "courtyard.tmj": (None, "well"),
    "pinball.json": (None, "post"),
}
FORMS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "trailing blanks": lambda data: data.replace(b"\n", b" \t\n"),
    "indented": lambda data: b"  " + data.replace(b"\n", b"\n  "),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "no final newline": bytes.rstrip,
    "blank lines around": lambda data: b"\n\n" + data + b"\n\n",
    "all at once": lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b" \t\r\n").rstrip(),
    "utf-16": lambda data: data.decode().encode("utf-16"),
}


@pytest.fixture(params=SAMPLES)
def name(request):
    return request.param


@pytest.fixture
def copy(name, tmp_path):
    """The sample, with capitals in its extension, in a path with accents and spaces."""
    folder = tmp_path / "Données à moi"
    shutil.copytree(LEVELS / "harbour", folder / "harbour")
    return Path(shutil.copy(LEVELS / name, folder / f"château 2{Path(name).suffix.upper()}"))


def assert_loads_clean_and_saves_the_same(copy, name, data):
    copy.write_bytes(data)
    level = loaders.load(copy)
    assert (level, level.warnings) == (loaders.load(LEVELS / name), ())
    loaders.read(copy).save(copy)
    assert copy.read_bytes() == data


@pytest.mark.parametrize("form", FORMS)
def test_a_form_changes_nothing_or_is_refused_by_name(copy, name, form, refusal):
    data = FORMS[form](copy.read_bytes())
    if form == "utf-16" or (name, form) == ("arena.bzw", "cr"):
        copy.write_bytes(data)
        assert ("CR alone" if form == "cr" else "UTF-") in refusal(loaders.load, copy).message
    else:
        assert_loads_clean_and_saves_the_same(copy, name, data)


@pytest.mark.parametrize("name", [name for name, (words, _) in SAMPLES.items() if words])
def test_keywords_may_be_capitals(copy, name):
    data = re.sub(SAMPLES[name][0], lambda word: word[0].upper(), copy.read_bytes())
    assert data != copy.read_bytes()
    assert_loads_clean_and_saves_the_same(copy, name, data)


@pytest.mark.parametrize("name", [name for name, (_, word) in SAMPLES.items() if word])
def test_names_inside_a_file_may_have_accents(copy, name):
    word, accented = rf"\b{SAMPLES[name][1]}\b", "Crème-brûlée"
    text, count = re.subn(word, accented, copy.read_text("utf-8"))
    assert count > 0
    copy.write_text(text, "utf-8")
    (copy.parent / "harbour" / "docker.png").rename(copy.parent / "harbour" / f"{accented}.png")
    level, clean = loaders.load(copy), LevelDocument.from_level(loaders.load(LEVELS / name))
    assert level == LevelDocument(re.sub(word, accented, clean.to_text())).to_level()
    assert level.warnings == ()
