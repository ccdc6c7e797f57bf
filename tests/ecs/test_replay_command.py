"""`centitick run --record` and `centitick replay`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import ecs
from ecs.cli import main
from ecs.games.breakout import Ball
from ecs.replay import Replay

OWN_GAME = """
import ecs

@ecs.every(7)
def score(world):
    world.add_score(1)

RULES = ecs.Game(systems=[score])
"""


@pytest.fixture
def centitick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "scoring_game.py").write_text(OWN_GAME)

    def invoke(line, status=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_a_recorded_run_verifies_and_seeks(centitick):
    ran = json.loads(centitick("run wall --seed 4 --ticks 150 --record a --json").stdout)
    played = json.loads(centitick("replay a --json").stdout)
    del ran["ticks_per_second"]
    assert ran.items() <= played.items()
    assert (played["game"], played["seed"], played["divergence"]) == ("breakout", 4, None)
    world = ecs.load("wall", seed=4)
    world.run(99)
    assert world.digest() in centitick("replay a --tick 99").stdout
    assert "agree" not in centitick("replay a --tick 99 --no-verify").stdout
    world.run(51)
    assert world.digest() == ran["digest"]


def test_a_replay_needs_no_level_file_and_keeps_the_settings(centitick):
    centitick("convert arena level.json")
    assert "own file" in centitick("run level.json --record ./level.json", 1).stderr
    centitick("run level.json --tanks 2 --ticks 9 --record a --keyframe-ticks 4")
    Path("level.json").unlink()
    assert "agree" in centitick("replay a").stdout
    assert (Replay("a").settings, Replay("a").keyframes) == ({"tanks": 2}, (0, 4, 8, 9))


def test_two_files_are_compared(centitick):
    for name, seed in {"a": 0, "b": 0, "c": 3}.items():
        centitick(f"run wall --seed {seed} --ticks 20 --record {name}")
    assert "the two files agree" in centitick("replay a --against b").stdout
    ball = ecs.load("wall").first(Ball)
    assert f"at tick 0: Velocity.x of entity {ball}" in centitick("replay a --against c", 1).stdout
    found = json.loads(centitick("replay a --against c --json", 1).stdout)["divergence"]
    assert (found["tick"], found["entity"], found["field"]) == (0, ball, "Velocity.x")


def test_a_users_game_is_named_again(centitick):
    centitick("run pinball --game scoring_game:RULES --ticks 20 --record a --keyframe-ticks 1")
    assert "--game module:object" in centitick("replay a", 1).stderr
    assert json.loads(centitick("replay a --game scoring_game:RULES --json").stdout)["score"] == 2
    wrong = centitick("replay a --game sandbox", 1).stdout
    assert "at tick 7: score of the world is 1 against 0" in wrong


def test_earlier_rules_are_a_warning(centitick, monkeypatch):
    centitick("run pinball --game scoring_game:RULES --ticks 20 --record a")
    monkeypatch.setattr(ecs, "RULES_VERSION", ecs.RULES_VERSION + 1)
    result = centitick("replay a --game sandbox --json")
    assert "a: warning: it was recorded under rules version" in result.stderr
    assert json.loads(result.stdout)["score"] == 2


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("replay absent", 1, "absent: cannot read the file"),
        ("replay scoring_game.py", 1, "scoring_game.py: this is not a replay"),
        ("replay a --tick 6", 1, "a: the replay has ticks 0 to 5, not 6"),
        ("replay a --against a --tick 1", 2, "--against takes neither"),
        ("run pinball --record absent/a", 1, "absent/a: cannot write the file"),
        ("run pinball --keyframe-ticks 3", 2, "is for --record"),
    ],
)
def test_bad_input_is_a_message(line, status, message, centitick):
    centitick("run pinball --ticks 5 --record a")
    assert message in centitick(line, status).stderr


def test_other_commands_do_not_import_replays():
    code = "import sys, ecs.cli; sys.exit('ecs.replay' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
