import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import ecs
import loaders
from ecs.cli import _output, main

OWN_GAME = """
import ecs

@ecs.every(7)
def win(world):
    world.finish(ecs.Outcome.WON)

@ecs.every(3)
def crash(world):
    world.despawn(12345)

RULES = ecs.Game(systems=[win])
CRASHING = ecs.Game(systems=[crash])
BAD_SETUP = ecs.Game(setup=lambda world, level: level.metadata["absent"])
"""


@pytest.fixture
def centitick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_game.py").write_text(OWN_GAME)
    (tmp_path / "bad.brd").write_text('\n[symbol char="x"]\n')
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_run_prints_what_the_library_gives(centitick):
    world = ecs.load("wall", seed=5, size=(400, 400))
    world.run(900)
    facts = json.loads(
        centitick("run", "wall", "--ticks=900", "--seed=5", "--size=400x400", "--json").stdout
    )
    assert facts.pop("ticks_per_second") > 0
    assert facts == {
        "outcome": "running",
        "ticks": 900,
        "score": world.score,
        "events": world.event_counts(),
        "digest": world.digest(),
    }
    assert "outcome           won" in centitick("run", "wall").stdout


def test_run_takes_a_users_game(centitick):
    facts = json.loads(centitick("run", "pinball", "--game", "own_game:RULES", "--json").stdout)
    assert (facts["outcome"], facts["ticks"]) == ("won", 7)


def test_every_real_level_runs_and_repeats(centitick, corpus):
    layered = corpus / "layered"
    for path in [corpus / "brd" / "vanilla.brd", *layered.glob("*/map.*"), *layered.iterdir()]:
        first, second = (centitick("run", path, "--ticks", 2000, "--json") for _ in range(2))
        assert json.loads(first.stdout)["digest"] == json.loads(second.stdout)["digest"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run bad.brd", "bad.brd:2:"),
        ("info absent.brd", "absent.brd:1:1: no such file"),
        ("run wall --role ghost", "role"),
        ("run wall --size 5", "640x480"),
        ("run wall --game nothing", "no game is named 'nothing'"),
        ("run wall --game absent:GAME", "No module named 'absent'"),
        ("run wall --game own_game:win", "not an ecs.Game"),
        ("run wall --game own_game:CRASHING", "own_game.py:10: in system crash at tick 3"),
        ("run wall --game own_game:BAD_SETUP", "own_game.py:14: KeyError"),
        ("convert wall out.txt", "out.txt:1:1:"),
        ("bench wall --bodies 5", "for the built-in scenes"),
    ],
)
def test_bad_input_is_a_message_and_a_failure(centitick, words, message):
    result = centitick(*words.split())
    assert result.exit_code != 0
    assert message in result.stderr
    assert not result.stdout


def test_check_goes_through_every_level(centitick, tmp_path):
    mover = {"kind": "ball", "x": 0, "y": 0, "properties": {"velocity": 3}}
    level = {"version": 1, "width": 9, "height": 9, "entities": [mover]}
    (tmp_path / "odd.json").write_text(json.dumps(level, indent=1))
    result = centitick("check", "bad.brd", "odd.json", "cellar")
    assert result.exit_code == 1
    assert [line.split(":")[:2] for line in result.stderr.splitlines()] == [
        ["bad.brd", "2"],
        ["odd.json", "6"],
    ]
    assert result.stdout == "cellar: ok\n"
    assert centitick("check", *loaders.bundled()).exit_code == 0


def test_info(centitick):
    facts = json.loads(centitick("info", "wall", "--json").stdout)
    assert facts == {
        "format": "brd",
        "game": "breakout",
        "size": [320, 400],
        "tick_ms": 10,
        "entities": 38,
        "kinds": {"wall": 3, "floor": 1, "brick": 32, "paddle": 1, "ball": 1},
        "warnings": [],
    }
    assert (
        len(
            json.loads(centitick("info", "fortress", "--size=200x200", "--json").stdout)["warnings"]
        )
        == 1
    )


@pytest.mark.parametrize("name", loaders.bundled())
def test_a_converted_level_runs_alike(centitick, name):
    assert centitick("convert", name, "level.json").exit_code == 0
    runs = [centitick("run", level, "--ticks", 500, "--json") for level in (name, "level.json")]
    assert len({json.loads(run.stdout)["digest"] for run in runs}) == 1


def test_bench_counts_what_happened(centitick):
    world = ecs.scenes.crowd(50)
    world.run(300)
    facts = json.loads(centitick("bench", "--bodies", 50, "--ticks", 300, "--json").stdout)
    assert round(facts["body_ticks_per_second"] * facts["seconds"]) == 50 * 300
    assert round(facts["contacts_per_second"] * facts["seconds"]) == world.event_counts()["hit"]


@pytest.mark.parametrize("scene", ecs.scenes.SCENES)
def test_bench_runs_each_scene(centitick, scene):
    world = ecs.scenes.SCENES[scene](80, cover=0.2)
    before = world.event_counts()["hit"]
    world.run(60)
    result = centitick("bench", scene, "--bodies", 80, "--cover", 0.2, "--ticks", 60, "--json")
    facts = json.loads(result.stdout)
    hits = world.event_counts()["hit"] - before
    assert round(facts["contacts_per_second"] * facts["seconds"]) == hits > 0


def test_bench_starts_a_finished_game_again(centitick):
    result = centitick("bench", "pinball", "--game", "own_game:RULES", "--ticks", 100, "--json")
    facts = json.loads(result.stdout)
    assert round(facts["body_ticks_per_second"] * facts["seconds"]) == 4 * 100


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr(_output, "_QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    watch = _output.Stopwatch(50)
    watch.run(ecs.load("pinball"), 50)
    watch.close()
    assert ("/50.0" in capsys.readouterr().err) == terminal


@pytest.mark.skipif(ecs._compile.INTERPRETED, reason="needs the compiler")
def test_only_the_first_run_says_that_it_is_compiling(centitick):
    command = [sys.executable, "-m", "ecs.cli", "run", "pinball", "--game", "own_game:RULES"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # The cache knows a system by its content, so this one must be new to it.
    unique = f"add_score({time.time_ns() % 10**12})"
    Path("own_game.py").write_text(OWN_GAME.replace("finish(ecs.Outcome.WON)", unique))
    first, second = (
        subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
        for _ in range(2)
    )
    assert first.stderr.startswith("Compiling")
    assert not second.stderr
