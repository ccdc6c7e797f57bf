"""Games from other packages. The example is installed with pip, and used from new processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import ecs

EXAMPLE = Path(__file__).parents[2] / "examples" / "maze_package"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Run Python in a folder with garden.maze, and with the example installed."""
    folder, site = tmp_path_factory.mktemp("user"), tmp_path_factory.mktemp("site")
    source = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("source") / "maze")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True
    )
    shutil.copy(EXAMPLE / "garden.maze", folder)
    paths = os.pathsep.join([str(site), str(Path(ecs.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": paths, "SDL_VIDEODRIVER": "dummy"}

    def run(*arguments, status=0):
        command = [sys.executable, *arguments]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    run.folder = folder
    return run


def test_the_library_finds_its_format_rules_task_theme_and_controls(python):
    script = """
import sys, loaders
level = loaders.load("garden.maze")
assert (level.game, level.kinds()["pellet"], "ecs" in sys.modules) == ("maze", 30, False)

import ecs
world = ecs.load("garden.maze", seed=1)
world.run(1_000_000)
assert (world.outcome, world.score) == (ecs.Outcome.WON, 30)
batch = ecs.Batch("garden.maze", 2)
assert batch.step([0, 2]).rewards.tolist() == [1, 0]
assert batch.observation_bounds[1].tolist() == [1, 1]
assert "PIL" not in sys.modules

import ecs.render
assert ">0 pellets left<" in ecs.render.to_svg(world)

import ecs.play, pygame
def hold_right(world):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_RIGHT))
assert ecs.play.play("garden.maze", ticks=50, on_load=hold_right).score == 2
"""
    pytest.importorskip("pygame")
    python("-c", script)


@pytest.mark.slow
def test_the_commands_find_it(python):
    def centitick(line, **options):
        return python("-m", "ecs.cli", *line.split(), **options)

    assert "won" in centitick("run garden.maze --ticks 1000000")
    centitick("render garden.maze -o garden.png")
    picture = Image.open(python.folder / "garden.png")
    assert (0x14, 0x24, 0x0F) in {colour for _, colour in picture.getcolors(1 << 24)}
    centitick("play garden.maze --autopilot --ticks 40 --record run.replay")
    assert "agree" in centitick("replay run.replay")
    assert "running" in centitick("run garden.maze --game maze --ticks 1")
    centitick("sweep garden.maze --seeds 0:2 --ticks 50 -o rows.csv")
    assert len((python.folder / "rows.csv").read_text().splitlines()) == 3
    (python.folder / "bad.maze").write_text("#@\n#?\n")
    assert "bad.maze:2:2" in centitick("run bad.maze", status=1)


@pytest.fixture
def declare(tmp_path, monkeypatch):
    """Lay down the metadata of an installed package that has one game."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(package, entry):
        (folder := tmp_path / f"{package}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[centitick.games]\n{entry}\n")

    return write


@pytest.mark.parametrize(
    ("path", "cause"), [("absent:GAME", "No module named 'absent'"), ("os:sep", "not an ecs.Game")]
)
def test_a_broken_package_is_named_and_spoils_no_other_game(declare, path, cause):
    declare("chess", f"chess = {path}")
    with pytest.raises(ImportError, match=f"'chess' of the package chess .*{cause}"):
        ecs.load("wall", game="chess")
    with pytest.raises(ValueError, match="breakout, chess"):
        ecs.load("wall", game="chass")
    assert ecs.load("wall").level.game == "breakout"


def test_two_packages_cannot_share_a_name_nor_take_one_of_ours(declare):
    declare("one", "go = one:GAME")
    declare("two", "go = two:GAME\nbreakout = two:GAME")
    with pytest.raises(ImportError, match="one and two each have a game named 'go'"):
        ecs.load("wall", game="go")
    assert ecs.load("wall", game="breakout").outcome == ecs.Outcome.RUNNING
