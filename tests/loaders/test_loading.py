import codecs
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import loaders


def test_bundled_levels_load_without_warnings():
    levels = {name: loaders.load(name) for name in loaders.bundled()}
    games = {name: level.game for name, level in levels.items()}
    assert games == {
        "arena": "tanks",
        "cellar": "layered",
        "courtyard": "topdown",
        "crypt": "topdown",
        "fortress": "breakout",
        "harbour": "scroller",
        "hills": "platformer",
        "meadow": "forage",
        "pinball": "sandbox",
        "playground": "tag",
        "ramparts": "platformer",
        "ridge": "trail",
        "wall": "breakout",
    }
    assert levels["fortress"].kinds()["brick"] == 108
    for level in [*levels.values(), loaders.load("cellar", role="ghost")]:
        assert level.warnings == ()


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("wall", {"brd"}),
        ("arena", {"bzw"}),
        ("pinball", {"level_json"}),
        ("courtyard", {"tiled"}),
        ("harbour", {"scroller", "lxml"}),
    ],
)
def test_a_level_imports_only_its_own_format(name, needed):
    script = f"import sys, loaders; loaders.load({name!r}); print(*sys.modules)"
    root = Path(loaders.__file__).parents[1]
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).split()
    costly = {"brd", "bzw", "layered", "level_json", "scroller", "tiled", "lxml", "zstd"}
    assert {module.rpartition(".")[2] for module in modules} & costly == needed


def test_formats_are_attributes_of_the_package():
    script = (
        "import loaders; assert 'tiled' in dir(loaders) and not hasattr(loaders, 'tiles');"
        "loaders.bzw.WorldDocument; from loaders import *; scroller.SCHEMA"
    )
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(loaders.__file__).parents[1], check=True
    )


def test_an_existing_path_wins_over_a_bundled_name(tmp_path, monkeypatch):
    shutil.copytree(loaders.read("cellar").path.parent, tmp_path / "wall")
    monkeypatch.chdir(tmp_path)
    assert loaders.load("wall").format == "layered"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.brd", "no such file"),
        ("pinbal", "did you mean 'pinball'?"),
        ("", "no such file or bundled level"),
        ("notes.txt", "unknown extension '.txt'"),
        ("notes.txt/a.brd", "no such file"),
        ("empty", "this folder is not a level"),
        ("a\0.brd", "no such file"),
        ("a" * 5000, "file"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_sources_that_are_not_levels(tmp_path, monkeypatch, refusal, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "empty").mkdir()
    error = refusal(loaders.load, name)
    assert error.file == name
    assert cause in str(error)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_neither_read_nor_replaced(tmp_path, refusal):
    pipe = tmp_path / "pipe.json"
    os.mkfifo(pipe)
    assert "regular file" in refusal(loaders.load, pipe).message
    assert "regular file" in refusal(loaders.convert, "wall", pipe).message


@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8])
def test_bytes_that_are_not_utf8_are_located(sample, refusal, start):
    sample.write_bytes(start + b"one\r\ntwo\r\n\xc3\xa9t\xe9\r\n")
    error = refusal(loaders.load, sample)
    assert (error.line, error.column, error.message) == (3, 3, "byte 0xE9 is not UTF-8")


def test_an_option_of_another_format_is_refused(refusal):
    assert "brd format has no option 'role'" in str(refusal(loaders.load, "wall", role="ghost"))
    assert "no option 'role'" in str(refusal(loaders.read, "wall", role="ghost"))
    assert "it takes none" in str(refusal(loaders.load, "pinball", size=(1, 1)))
    assert loaders.load("wall", size=None) == loaders.load("wall")


def test_reload_reads_the_file_again(sample, refusal):
    document = loaders.read(sample)
    text = document.to_text() + "\n"
    sample.write_text(text)
    assert document.reload() is document
    assert document.to_text() == text
    sample.write_text("broken")
    assert refusal(document.reload).file == str(sample)
    assert document.to_text() == text


def test_levels_from_one_document_share_no_properties(sample):
    document = loaders.read(sample)
    for entity in document.to_level().entities:
        entity.properties.get("velocity", []).append(1)
    velocities = [entity.properties.get("velocity") for entity in document.to_level().entities]
    assert {len(velocity) for velocity in velocities if velocity} == {2}


def test_convert_to_json_and_to_the_same_format(sample, tmp_path):
    level = loaders.convert(sample, tmp_path / "out.json")
    assert loaders.load(tmp_path / "out.json") == level == loaders.load(sample)
    copy = sample.with_stem("copy")
    loaders.convert(sample, copy)
    assert copy.read_bytes() == sample.read_bytes()


def test_convert_passes_options_on(tmp_path):
    loaders.convert("wall", tmp_path / "wide.json", size=(640, 480))
    loaders.convert("cellar", tmp_path / "ghost.json", role="ghost")
    assert loaders.load(tmp_path / "wide.json").width == 640
    assert loaders.load(tmp_path / "ghost.json").metadata["role"] == "ghost"


@pytest.mark.parametrize(
    ("source", "target"), [("wall", "a.ghost"), ("pinball", "a.brd"), ("cellar", "a")]
)
def test_other_conversions_are_refused(tmp_path, refusal, source, target):
    assert "converts only to" in refusal(loaders.convert, source, tmp_path / target).message
    assert list(tmp_path.iterdir()) == []


def test_save_wants_a_json_name_in_a_folder_that_exists(tmp_path, refusal):
    level = loaders.load("wall")
    assert ".json" in refusal(loaders.save, level, tmp_path / "wall.brd").remedy
    assert "cannot write" in refusal(loaders.save, level, tmp_path / "no" / "wall.json").message


def test_a_failed_write_leaves_the_old_file(sample, monkeypatch, refusal):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    old = sample.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    assert "No space left" in refusal(loaders.read("fortress").save, sample).message
    assert sample.read_bytes() == old
    assert list(sample.parent.iterdir()) == [sample]


PAUSED_SAVE = """
import os, sys, loaders
os.fsync = lambda descriptor: (print("writing", flush=True), sys.stdin.readline())
loaders.save(loaders.load("wall"), sys.argv[1])
"""


@pytest.mark.skipif(os.name != "posix", reason="Windows waits a minute before it clears a file")
@pytest.mark.parametrize("is_killed", [True, False])
def test_a_save_clears_the_leftovers_of_dead_processes_only(tmp_path, is_killed):
    level, command = loaders.load("wall"), [sys.executable, "-c", PAUSED_SAVE, tmp_path / "a.json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(loaders.__file__).parents[1], **pipes) as other:
        assert other.stdout.readline().strip() == b"writing"
        if is_killed:
            other.kill()
            other.wait()
        assert len(list(tmp_path.glob(".centitick-*.tmp"))) == 1
        loaders.save(level, tmp_path / "b.json")
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == (["b.json"] if is_killed else ["a.json", "b.json"])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_saving_keeps_permissions_and_links(tmp_path):
    file, link = tmp_path / "file.json", tmp_path / "link.json"
    file.touch()
    file.chmod(0o640)
    link.symlink_to(file)
    loaders.save(loaders.load("wall"), link)
    assert link.is_symlink()
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert loaders.load(file) == loaders.load("wall")
