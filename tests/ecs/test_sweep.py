import contextlib
import csv
import dataclasses
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from click.testing import CliRunner

import ecs
import loaders
from ecs import sweep
from ecs.cli import main

SWEPT_GAME = """
import ecs

@ecs.every(5)
def gamble(world):
    if world.randint(0, 2) == 0:
        world.despawn(12345)
    world.add_score(world.randint(1, 100))
    world.finish(ecs.Outcome.WON)

RULES = ecs.Game(systems=[gamble])
"""


@pytest.fixture
def centitick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "swept_game.py").write_text(SWEPT_GAME)
    return lambda words: CliRunner().invoke(main, words.split(), catch_exceptions=False)


def alone(level, seed, ticks, **options):
    world = ecs.load(level, seed=seed, **options)
    world.run(ticks)
    return level, seed, world.outcome.name.lower(), world.tick, world.score, world.digest()


def json_lines(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize(
    "words", [*loaders.bundled(), "wall --size 400x400", "arena --tanks 3", "wall --game sandbox"]
)
def test_each_row_is_what_run_prints(centitick, words):
    rows = json_lines(centitick(f"sweep {words} --seeds -1:3 --ticks 600 --json").stdout)
    assert [row["seed"] for row in rows] == [-1, 0, 1, 2]
    for row in rows:
        facts = json.loads(centitick(f"run {words} --seed {row['seed']} --ticks 600 --json").stdout)
        assert all(row[name] == facts[name] for name in ("outcome", "ticks", "score", "digest"))


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_come_in_order_on_any_number_of_threads(threads):
    levels, seeds = ["wall", "pinball"], [*range(60, 0, -1), 2**70]
    rows = sweep.run(levels, seeds, ticks=200, threads=threads)
    assert [row[:6] for row in rows] == [alone(each, s, 200) for each in levels for s in seeds]


def test_a_game_is_played_to_its_end_across_slices():
    (row,) = sweep.run(["wall"], [3])
    assert row[:6] == alone("wall", 3, 100_000)
    assert row.outcome == "won"


def test_runs_are_shared_among_the_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1, 2}, raising=False)
    barrier, run = threading.Barrier(3, timeout=60), ecs.World.run
    monkeypatch.setattr(ecs.World, "run", lambda *words: (barrier.wait(), run(*words))[1])
    assert [row.ticks for row in sweep.run(["pinball"], range(3), ticks=1)] == [1, 1, 1]


def test_a_level_is_set_up_once():
    calls = []
    game = ecs.Game(setup=lambda world, level: calls.append(level))
    assert len({row.digest for row in sweep.run(["pinball"], range(9), ticks=1, game=game)}) == 9
    assert len(calls) == 1


def draw(world, level):
    world.add_score(world.randint(0, 1000))


def peek(world, level):
    world.add_score(world.clone().randint(0, 1000))


def hang_list(world, level):
    world.prizes = [1, 2, 3]


@pytest.mark.parametrize(
    "game",
    [
        ecs.Game(setup=draw),
        ecs.Game(setup=peek),
        ecs.Game(setup=hang_list, start=lambda world: world.add_score(world.prizes.pop())),
    ],
)
def test_a_setup_that_cannot_be_shared_runs_for_each_seed(game):
    rows = sweep.run(["pinball"], range(5), ticks=9, game=game)
    assert [row[:6] for row in rows] == [alone("pinball", s, 9, game=game) for s in range(5)]


def test_a_setup_that_fails_for_one_seed_fails_only_that_run():
    unlucky = ecs.World(1, 1, seed=0).randint(0, 10**6)
    game = ecs.Game(setup=lambda world, level: 1 // (world.randint(0, 10**6) - unlucky))
    failure, row = sweep.run(["pinball"], range(2), ticks=9, game=game)
    assert (failure.seed, type(failure.error)) == (0, ZeroDivisionError)
    assert row[:6] == alone("pinball", 1, 9, game=game)


def test_a_run_that_raises_is_reported_and_the_rest_go_on(centitick, tmp_path):
    words = "pinball --game swept_game:RULES --json"
    result = centitick(f"sweep {words} --seeds 0:12 -o rows.jsonl")
    runs = {seed: centitick(f"run {words} --seed {seed}") for seed in range(12)}
    good = {seed: json.loads(run.stdout) for seed, run in runs.items() if not run.exit_code}
    assert 0 < len(good) < 12
    for seed in runs.keys() - good.keys():
        assert f"pinball, seed {seed}: {runs[seed].stderr}" in result.stderr
    rows = json_lines((tmp_path / "rows.jsonl").read_text())
    digests = {row["seed"]: row["digest"] for row in rows}
    assert digests == {seed: facts["digest"] for seed, facts in good.items()}
    scores = [facts["score"] for facts in good.values()]
    assert json.loads(result.stdout) == {
        "level": "pinball",
        "rows": len(good),
        "failed": 12 - len(good),
        "not_run": 0,
        "outcomes": {"won": len(good)},
        "mean_ticks": 5,
        "mean_score": sum(scores) / len(scores),
        "min_score": min(scores),
        "max_score": max(scores),
    }
    assert result.exit_code == 1


def test_a_bad_level_is_reported_and_the_rest_go_on(centitick, tmp_path):
    (tmp_path / "bad.brd").write_text('\n[symbol char="x"]\n')
    result = centitick("sweep bad.brd wall absent.brd pinball --seeds 0:2 --ticks 5")
    rows = csv.DictReader(io.StringIO(result.stdout))
    assert [row["level"] for row in rows] == ["wall", "wall", "pinball", "pinball"]
    assert "bad.brd:2:" in result.stderr
    assert "absent.brd:1:1: no such file" in result.stderr
    assert result.stderr.count("running 2") == 2
    assert result.exit_code == 1


def test_levels_may_be_given_under_names_of_ones_own():
    low = dataclasses.replace(loaders.load("pinball"), height=50)
    rows = sweep.run({"low": low, "usual": "pinball"}, [4], ticks=9)
    expected = [("low", alone(low, 4, 9)[5]), ("usual", alone("pinball", 4, 9)[5])]
    assert [(row.level, row.digest) for row in rows] == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--seeds 100", "0:10000"),
        ("--seeds 5:5", "0:10000"),
        ("--threads 0", "--threads"),
        ("--game nothing", "no game is named 'nothing'"),
        ("--set speed=3", "no setting 'speed'"),
        ("-o rows.xlsx", ".csv or .jsonl"),
        ("-o absent/rows.csv", "absent/rows.csv: cannot write the file"),
        ("-o folder.csv", "Not a regular file"),
    ],
)
def test_bad_input_is_a_message_and_a_failure(centitick, tmp_path, words, message):
    (tmp_path / "folder.csv").mkdir()
    result = centitick(f"sweep wall {words}")
    assert result.exit_code != 0
    assert message in result.stderr


@pytest.mark.parametrize(
    ("levels", "options", "error", "message"),
    [
        ("wall", {}, TypeError, "a list of paths"),
        (["wall"], {"ticks": -1}, ValueError, "ticks must be"),
        (["wall"], {"scheduler": " "}, sweep.SweepError, "is empty"),
        (["wall"], {"scheduler": "inproc://x", "threads": 2}, sweep.SweepError, "each worker"),
        (["wall"], {"scheduler": "inproc://x", "game": ecs.Game()}, sweep.SweepError, "module:"),
    ],
)
def test_bad_arguments_raise_at_once(levels, options, error, message):
    with pytest.raises(error, match=message):
        sweep.run(levels, range(2), **options)


def test_without_dask_the_extra_is_named(centitick, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "centitick[cluster]" in centitick("sweep wall --scheduler inproc://x").stderr


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, capsys, tmp_path, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    words = ["sweep", "wall", "pinball", "--seeds=0:7", "--ticks=1", "-o", str(tmp_path / "a.csv")]
    main(words, standalone_mode=False)
    assert ("/14 " in capsys.readouterr().err) == terminal


def test_other_commands_do_not_import_the_sweep():
    check = "import sys, ecs.cli; assert not {'ecs.sweep', 'tqdm', 'dask'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_endless_runs_and_keeps_the_rows(tmp_path):
    path = tmp_path / "rows.csv"
    words = ["sweep", "wall", "pinball", "--seeds=0:2", f"--ticks={10**18}", "-o", path]
    process = subprocess.Popen(
        [sys.executable, "-m", "ecs.cli", *words],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with contextlib.ExitStack() as stack:
        stack.callback(process.kill)
        while process.poll() is None and not (path.exists() and path.read_text().count("won") == 2):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert "The same command resumes" in errors
    assert "Traceback" not in errors
    assert len(path.read_text().splitlines()) == 3
