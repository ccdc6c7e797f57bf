"""The solver. A search is limited by its states here, so that no result depends on the clock."""

import dataclasses
import json
from xml.etree import ElementTree

import pytest
from PIL import Image

import ecs
import loaders
from ecs import Collider, Outcome, Velocity
from ecs.games import layered
from ecs.games.tiled import TOPDOWN, Player
from ecs.replay import Replay
from ecs.solve import Missed, solve
from loaders import Box, Entity, Level
from tests.ecs import solve_levels
from tests.ecs.test_deaths import centitick, texts
from tests.ecs.test_enemies import level_of
from tests.ecs.test_layered import document
from tests.ecs.test_layered_playtest import pair
from tests.ecs.test_platformer import FLAT, player, tmx
from tests.marks import slow_except


def search(level, states=200_000, **options):
    return solve(level, seconds=None, max_states=states, **options)


def outcome_of(level, actions, **options):
    """Play the actions with the task's own observation, and none of the solver's code."""
    batch = ecs.Batch(level, 1, **options)
    for action in actions:
        assert not batch.info["outcome"].flat[0]
        batch.step([action])
    return batch.info["outcome"].flat[0]


class TestWins:
    @pytest.mark.parametrize("name", ["hills", "courtyard", "cellar"])
    def test_the_command_records_a_win_that_verifies(self, name, tmp_path):
        replay, picture = tmp_path / "win.replay", tmp_path / "win.png"
        words = "solve", name, "--seed=3", "--json", "--record", replay, "-o", picture
        found = json.loads(centitick(*words).stdout)
        assert (found["won"], found["impossible"], found["missed"]) == (True, False, [])
        played = json.loads(centitick("replay", replay, "--json").stdout)
        assert (played["outcome"], played["seed"], played["divergence"]) == ("won", 3, None)
        assert (played["ticks"], played["score"]) == (found["ticks"], found["score"])
        assert Image.open(picture).width <= 1600

    @pytest.mark.parametrize(
        "make", slow_except(solve_levels.WINNABLE, solve_levels.ferries), ids=lambda f: f.__name__
    )
    def test_levels_that_need_a_plan(self, make):
        level = make()
        assert outcome_of(level, search(level).actions) == Outcome.WON

    def test_a_gif_plays_the_win(self, tmp_path):
        words = "solve", "cellar", "--json", "-o", tmp_path / "win.gif", "--fit=200x100"
        ticks = json.loads(centitick(*words).stdout)["ticks"]
        assert Image.open(tmp_path / "win.gif").n_frames == ticks + 1

    def test_the_same_arguments_find_the_same_win(self):
        calls = []
        first = search("courtyard")
        second = search("courtyard", progress=lambda *told: calls.append(told))
        assert first.actions.tolist() == second.actions.tolist()
        assert calls == sorted(calls)
        assert 1 < calls[-1][1] <= second.states

    def test_it_goes_on_when_memory_is_full(self, monkeypatch):
        monkeypatch.setattr("ecs.solve._explore._MEMORY_BYTES", 0)
        level = solve_levels.ladders()
        verdict = search(level)
        assert (verdict.states > 500, outcome_of(level, verdict.actions)) == (True, Outcome.WON)
        verdict = search(solve_levels.walled_off(), 3000)
        assert (verdict.won, verdict.states >= 3000, len(verdict.missed)) == (False, True, 2)


class Lever(ecs.Resource):
    pulled: bool = False


@ecs.on_act(Player)
def _open_the_goal_by_a_lever(world, body):
    lever = world.resource(Lever)
    lever.pulled = lever.pulled or world.center(body).x < 16
    if lever.pulled and world.center(body).x > world.width - 16:
        world.finish(Outcome.WON)


class Puck(ecs.Component):
    pass


@ecs.on_act(Puck)
def _win_with_all_in_the_corner(world, puck):
    away = 0
    for each in world.query(Puck):
        away += min(world.center(each).x, world.center(each).y) < 180
    if not away:
        world.finish(Outcome.WON)


def _steer(world, puck, action):
    world.set(puck, Velocity(action[0], action[1]))


def _steer_by_choices(world, puck, action):
    world.set(puck, Velocity(300 * (action[0] - 1), 300 * (action[1] - 2)))


def _pucks(entity):
    return [Puck(), Velocity(0, 0), Collider(8, 8, mask=0)]


class TestOtherGames:
    @pytest.mark.parametrize(
        ("pucks", "task"),
        [
            (1, {"actions": ecs.Continuous(2, low=-0.3, high=0.3, scale=1000), "act": _steer}),
            (1, {"actions": (3, 4), "act": _steer_by_choices}),
            (2, {"actions": (3, 4), "act": _steer_by_choices, "agents": 2}),
        ],
        ids=["continuous", "multi-discrete", "two agents"],
    )
    def test_each_form_of_action(self, pucks, task, tmp_path):
        entities = [Entity("puck", 20 * n, 0, Box(8, 8)) for n in range(pucks)]
        level = Level(width=200, height=200, entities=entities)
        game = ecs.Game(
            components=_pucks,
            systems=[_win_with_all_in_the_corner],
            task=ecs.Task(player=Puck, ticks=2, **task),
        )
        verdict = search(level, game=game)
        assert outcome_of(level, verdict.actions, game=game) == Outcome.WON
        verdict.write_replay(tmp_path / "win.replay")
        assert Replay(tmp_path / "win.replay", game=game).verify() is None

    @pytest.mark.slow
    def test_a_lever_that_changes_nothing_in_sight_is_carried_across_the_level(self):
        level = level_of([" " * 30] * 3, player(240, 24), game="topdown")
        game = dataclasses.replace(TOPDOWN, systems=[*TOPDOWN.systems, _open_the_goal_by_a_lever])
        assert outcome_of(level, search(level, game=game).actions, game=game) == Outcome.WON

    @pytest.mark.slow
    @pytest.mark.parametrize("name", ["wall", "harbour", "playground", "ridge", "crypt"])
    def test_shipped_games(self, name):
        assert outcome_of(name, search(name, 500_000).actions) == Outcome.WON


class TestNoWin:
    def test_it_names_what_was_missed_and_claims_no_more(self, tmp_path):
        verdict = search(solve_levels.walled_off(), 500)
        assert (verdict.won, verdict.impossible, verdict.ticks) == (False, False, None)
        assert verdict.missed == (Missed(232, 88, "goal"), Missed(200, 88, "coin"))
        assert (verdict.reached[:, 0].min(), verdict.reached[:, 0].max() // 6) == (0, 148 // 6)
        with pytest.raises(ValueError, match="no win was found"):
            verdict.write_replay(tmp_path / "none.replay")

    def test_the_command_draws_it_and_leaves_an_old_replay_alone(self, tmp_path):
        level, replay, picture = (tmp_path / each for each in ("a.json", "a.replay", "a.svg"))
        loaders.save(solve_levels.walled_off(), level)
        replay.write_text("old")
        result = centitick("solve", level, "--seconds=0.2", "--record", replay, "-o", picture)
        assert "no win was found" in result.stdout
        assert "was not written" in result.stderr
        assert replay.read_text() == "old"
        assert "missed goal 1" in texts(picture.read_text())
        assert any(each.tag.endswith("}image") for each in ElementTree.parse(picture).iter())

    def test_a_map_with_nothing_to_win_gets_a_warning(self, tmp_path):
        (level := tmp_path / "bare.tmx").write_text(tmx(FLAT, player(8, 80)))
        result = centitick("solve", level, "--seconds=0.01", "--json")
        assert "no goal or coin" in result.stderr
        assert json.loads(result.stdout)["won"] is False

    @pytest.mark.slow
    def test_it_ends_by_itself_if_every_branch_is_lost_at_once(self):
        verdict = solve(level_of(["^^^"] * 3, player(18, 30), game="topdown"), seconds=None)
        assert (verdict.won, verdict.impossible, verdict.states) == (False, False, 1)


class TestPuzzles:
    def test_only_a_finished_search_says_that_there_is_no_win(self):
        level = pair("g@b..#G", "@.....G")
        verdict = solve(level)
        assert (verdict.won, verdict.impossible, verdict.states) == (False, True, 4)
        assert sorted(verdict.reached[:, 0] // 32) == [0, 1, 2, 3, *range(8, 14)]
        assert [each.kind for each in verdict.missed] == ["goal", "goal"]
        assert not search(level, 3).impossible

    def test_a_state_may_have_more_interactions_than_fit_on_a_page(self):
        level = document("@" + "i." * 12 + "../" + "." * 26 + "G").to_level()
        assert outcome_of(level, search(level).actions) == Outcome.WON

    def test_under_other_rules_it_proves_nothing(self):
        other = dataclasses.replace(layered.GAME, autopilot=[])
        assert not search(pair("@#G", "@.G"), 20, game=other).impossible


class TestRefusals:
    @pytest.mark.parametrize(
        ("words", "status", "message"),
        [
            (["pinball"], 1, "has no task"),
            (["hills", "--seconds=nan"], 2, "above 0"),
            (["hills", "--seconds=0"], 2, "above 0"),
            (["hills", "--record=no/such/folder"], 2, "a folder that exists"),
            (["hills", "-o", "picture.txt"], 1, "gif, png, svg"),
            (["hills", "--set", "lives=1"], 1, "no setting 'lives'"),
        ],
    )
    def test_the_command(self, words, status, message):
        assert message in centitick("solve", *words, status=status).stderr

    def test_python(self):
        with pytest.raises(loaders.LevelError, match="has no player"):
            solve(level_of(FLAT[-1:]))
        with pytest.raises(ValueError, match="seconds must be"):
            solve("hills", seconds="10")
        with pytest.raises(ValueError, match="max_states"):
            solve("hills", max_states=0)


def test_a_sweep_takes_all_the_maps_of_a_world(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.tmx").write_text(tmx(FLAT, player(8, 80)))
    maps = [{"fileName": f"{name}.tmx", "x": 0, "y": 0} for name in "ab"]
    (world := tmp_path / "all.world").write_text(json.dumps({"maps": maps, "type": "world"}))
    rows = centitick("sweep", world, "--seeds=0:1", "--ticks=5", "--json").stdout.splitlines()
    assert [json.loads(row)["level"] for row in rows] == [f"{world}#a", f"{world}#b"]
