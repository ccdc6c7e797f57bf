"""The cache of machine code, as one start after another sees it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ecs
from ecs._compile import INTERPRETED, cache, sources

pytestmark = pytest.mark.skipif(INTERPRETED, reason="needs the compiler")

ROOT = Path(ecs.__file__).parents[1]
GAME = """
import ecs, tuning
from tuning import Bonus

@ecs.every(1)
def score(world):
    "Scores."
    world.add_score(tuning.double(1) + Bonus().points)

@ecs.every(1)
def fail(world):
    if world.tick == 2:
        raise ValueError("the second tick")

compiled = []
with ecs._compile.announce_compiles(compiled.append):
    world = ecs.World(9, 9, systems=[score, fail])
    world.run(1)
try:
    world.run(1)
except ValueError as error:
    print(world.score, f"line:{error.__notes__[0].split(':')[-2]}", *compiled)
"""
TUNING = """
import ecs
FACTOR = 2
class Bonus(ecs.Component):
    points: int = 100
def double(number):
    return number * FACTOR
"""


class Project:
    """A folder with a game, and with a cache of its own that has the core already."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache" / "centitick"
        self.variables = {"NUMBA_CACHE_DIR": str(self.cache.parent), "PYTHONPATH": str(ROOT)}
        self.write("game.py", GAME)
        self.write("tuning.py", TUNING)
        self.cache.mkdir(parents=True)
        world = ecs.World(9, 9, systems=[ecs.every(1)(lambda world: world.add_score(1))])
        world.run(1)
        # Those that this process has used, and so none of an earlier run of these tests.
        for path in cache.writable_folder().iterdir():
            if path.name.partition("-")[2] in cache._in_use:
                shutil.copy(path, self.cache)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def start(self, *arguments, stdin=None, cwd=".", **variables):
        environment = os.environ | self.variables | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
        return subprocess.run(
            [sys.executable, *(arguments or ["game.py"])],
            cwd=self.folder / cwd,
            env={name: value for name, value in environment.items() if value is not None},
            input=stdin,
            text=True,
            capture_output=True,
        )

    def run(self, *arguments, **options):
        result = self.start(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_only_an_edited_system_compiles_and_its_errors_follow_its_lines(project):
    assert project.run() == ["102", "line:13", "score", "fail"]
    project.edit("game.py", '    "Scores."\n', '    """Scores\n    twice."""\n    # A comment.\n')
    project.edit("tuning.py", "def double", "\n\ndef double")
    assert project.run() == ["102", "line:15"]
    project.edit("tuning.py", "= 2", "= 3")
    assert project.run() == ["103", "line:15", "score"]


@pytest.mark.slow
def test_an_edit_is_never_stale_and_old_entries_are_cleared(project):
    edits = [("= 2", "= 3", "103"), ("* F", "- F", "98"), ("100", "200", "198")]
    edits += [(f"= {n}\n", f"= {n + 1}\n", str(200 - n)) for n in range(3, 7)]
    project.run()
    sizes = []
    for old, new, score in edits:
        project.edit("tuning.py", old, new)
        assert project.run() == [score, "line:13", "score"]
        sizes.append(len(list(project.cache.iterdir())))
    assert sizes[-1] == sizes[-2] == sizes[-3]


COUNTER = """
import sys, ecs
for number in range(int(sys.argv[1])):
    type(f"Filler{number}", (ecs.Component,), {})
class Coin(ecs.Component):
    worth: int
class Gem(ecs.Component):
    worth: int
@ecs.on_act(Coin)
def count(world, coin):
    world.add_score(world.get(coin, Coin).worth + world.get(world.first(Gem), Gem).worth)
compiled = []
with ecs._compile.announce_compiles(compiled.append):
    world = ecs.World(9, 9, systems=[count])
    world.spawn(Gem(30)), world.spawn(Coin(4))
    world.run(1)
print(world.score, *compiled)
"""


def test_cached_code_finds_its_components_whatever_other_classes_a_run_has(project):
    project.write("counter.py", COUNTER)
    assert project.run("counter.py", "0") == ["34", "count"]
    assert project.run("counter.py", "1") == project.run("counter.py", "300") == ["34"]


@pytest.mark.slow
def test_a_function_that_moves_to_another_file_or_has_none_compiles_nothing(project):
    project.run()
    project.write("elsewhere.py", GAME)
    assert project.run("elsewhere.py") == ["102", "line:13"]
    assert project.run("-", stdin=GAME) == ["102", "line:13"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["empty", "halve", "flip", "delete"])
def test_a_damaged_entry_is_compiled_again(project, damage):
    core = set(project.cache.iterdir())
    project.run()
    for path in set(project.cache.iterdir()) - core:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes({"halve": content[: len(content) // 2], "flip": content}.get(damage, b""))
        if damage == "delete":
            path.unlink()
    assert project.run() == ["102", "line:13", "score", "fail"]
    assert project.run() == ["102", "line:13"]


RULES = """
import ecs
class Oops(Exception): pass
class Coin(ecs.Component):
    worth: int
@ecs.on_act(Coin)
def count(world, coin):
    world.add_score(world.get(coin, Coin).worth)
    if world.tick == 2:
        raise Oops
def main():
    world = ecs.World(9, 9, systems=[count])
    world.spawn(Coin(7))
    try:
        world.run(2)
    except Oops:
        print(world.score)
if __name__ == "__main__":
    main()
"""


@pytest.mark.slow
def test_one_file_runs_under_any_of_its_module_names(project):
    project.write("pkg/rules.py", RULES)
    assert project.run("-c", "import pkg.rules; pkg.rules.main()") == ["7"]
    assert project.run("-c", "import rules; rules.main()", cwd="pkg") == ["7"]
    for _ in range(2):
        assert project.run("pkg/rules.py") == ["7"]


PRINTING = """
import ecs, numpy as np
@ecs.every(1)
def talk(world):
    print("tick", world.tick, np.arange(2), ecs.Position(1, 2).y, hash("a") == hash("a"))
with ecs._compile.announce_compiles(print):
    ecs.World(9, 9, systems=[talk]).run(1)
"""


@pytest.mark.slow
def test_cached_code_that_needs_python_objects_still_has_them(project):
    said = ["tick", "1", "[0", "1]", "2", "True"]
    assert project.run("-c", PRINTING) == ["talk", *said]
    assert project.run("-c", PRINTING) == said


def install(project):
    """Copy the package, with the project's cache as its own, and leave nowhere else to write."""
    for package in ("ecs", "loaders"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, project.folder / package, ignore=ignored)
    shutil.copytree(project.cache, project.folder / "ecs" / "__pycache__" / "compiled")
    nowhere = str(project.folder / "game.py" / "nowhere")
    project.variables = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere}
    project.variables |= {"NUMBA_CACHE_DIR": None, "PYTHONPATH": None}


# Permissions would not stop root, so the script refuses itself every write.
READ_ONLY = """
import os, runpy, sys
def refuse(event, arguments):
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if opens_to_write or event in ("os.mkdir", "os.utime", "os.remove", "os.rename"):
        raise PermissionError(30, "Read-only file system")
sys.addaudithook(refuse)
runpy.run_path("game.py")
import ecs._compile
print(ecs._compile.compile_notice().split()[-4])
"""


@pytest.mark.slow
def test_a_read_only_install_uses_its_cache_and_compiles_the_rest_unsaved(project):
    project.run()
    install(project)
    before = set(project.folder.rglob("*"))
    assert project.run("-c", READ_ONLY) == ["102", "line:13", "NUMBA_CACHE_DIR"]
    project.edit("tuning.py", "= 2", "= 3")
    assert project.run("-c", READ_ONLY) == ["103", "line:13", "score", "NUMBA_CACHE_DIR"]
    assert set(project.folder.rglob("*")) == before


EVERYTHING = """
import gymnasium, ecs, ecs.gym, ecs.scenes, loaders, own
from ecs._compile import announce_compiles
with announce_compiles(print):
    for world in (*map(ecs.load, loaders.bundled()), ecs.load("pinball", game=own.GAME)):
        world.run(500)
        world.digest(), world.in_box(0, 0, 9, 9), world.raycast(0, 0, 5, 5)
    ecs.scenes.crowd(1000).run(100)
    for name in [name for name in gymnasium.registry if name.startswith("centitick/")]:
        environment = gymnasium.make_vec(name, 2)
        environment.reset()
        for _ in range(100):
            environment.step(environment.action_space.sample())
print("done")
"""


@pytest.mark.slow
def test_after_the_compile_command_nothing_compiles(project):
    shutil.rmtree(project.cache)
    system = "ecs.every(1)(lambda world: world.add_score(81))"
    project.write("own.py", f"import ecs\nGAME = ecs.Game(systems=[{system}])")
    command = "-m", "ecs.cli", "compile", "--game", "own:GAME"
    result = project.start(*command)
    assert "%|" in result.stderr
    assert int(result.stdout.split()[1]) > 50
    assert project.run("-c", EVERYTHING) == ["done"]
    assert project.run(*command) == ["compiled", "0", "cache", str(project.cache)]


def test_the_compile_command_fails_if_it_has_nowhere_to_write(project):
    result = project.start("-m", "ecs.cli", "compile", NUMBA_CACHE_DIR="game.py")
    assert (result.returncode, "set NUMBA_CACHE_DIR" in result.stderr) == (1, True)


@pytest.mark.slow
def test_a_comment_in_the_core_compiles_nothing_and_an_edit_only_what_uses_it(project):
    project.run()
    install(project)
    for module in ("_data/limits.py", "_compile/columns.py", "_tick/walk.py"):
        project.write(f"ecs/{module}", f"# A comment.\n{(ROOT / 'ecs' / module).read_text()}")
    assert project.run() == ["102", "line:13"]
    project.edit("ecs/_tick/slices.py", "30_000_000", "20_000_000")
    assert project.run() == ["102", "line:13", "run_slice"]


@pytest.mark.slow
def test_a_long_compile_from_python_says_so_once(project):
    script = "import ecs.scenes; ecs.scenes.crowd(200).run(1)"
    shutil.rmtree(project.cache)
    assert project.start("-c", script).stderr.count("Compiling") == 1
    assert project.start("-c", script).stderr == ""


def test_the_digest_of_a_source_leaves_out_only_comments_docstrings_and_places():
    plain = sources.summarise(b"def f(x):\n    return x + 1\n").digest
    assert sources.summarise(b'"A."\n\n# B.\ndef f(x):\n  "C."\n  return (x +\n 1)').digest == plain
    assert sources.summarise(b"def f(x):\n    return x + 2\n").digest != plain


def test_a_kernel_depends_on_what_its_module_imports():
    summaries = sources._summaries()
    assert "ecs._tick.shapes" in summaries["ecs._tick.solids"].imports
    assert "ecs._tick.storage" in summaries["ecs._core.system_world"].imports
    # Only this form of import is followed.
    assert not [name for name, text in sources._SOURCES.items() if b"\nimport ecs" in text]


def test_the_oldest_entries_go_when_the_folder_is_over_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "writable_folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "MAX_BYTES", 250)
    for age, name in enumerate(["a-new", "b-old", "c-older", "left.tmp"]):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (0, 1000 - age))
    cache.write(cache.Name("d", "newest"), 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-new", "b-old", "d-newest"]
