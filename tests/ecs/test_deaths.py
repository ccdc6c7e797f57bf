"""Where players fail: policies, the endings in a sweep's rows, and the pictures of them."""

import dataclasses
import json
import pickle
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import ecs
from ecs import sweep
from ecs.cli import main
from ecs.games.tiled import PLATFORMER, Crate, Player, Respawn
from ecs.render import Heatmap, Marker, palette, render, to_array, to_svg
from tests.ecs.test_enemies import enemy, level_of
from tests.ecs.test_platformer import FLAT, player, thing, tmx

PASSIVE = dataclasses.replace(PLATFORMER, autopilot=[])
OLD_HEADER = "level,seed,outcome,ticks,score,digest,conditions"


def centitick(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def ending(row):
    return row.x, row.y, row.cause, row.policy


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("}text")]


class TestPolicies:
    @pytest.mark.parametrize("policy", ["noisy", "random"])
    @pytest.mark.parametrize("name", ["hills", "cellar", "wall"])
    def test_each_seed_gives_a_run_of_its_own_that_can_be_repeated(self, name, policy):
        rows = list(sweep.run([name], range(8), ticks=400, policy=policy, threads=2))
        assert len({(row.x, row.y, row.ticks, row.score) for row in rows}) > 2
        for row in rows[:2]:
            words = "run", name, "--policy", policy, "--seed", row.seed, "--ticks=400", "--json"
            assert json.loads(centitick(*words).stdout)["digest"] == row.digest

    def test_slips_cost_the_autopilot_some_of_its_wins(self):
        own, noisy, random = (
            Counter(row.cause for row in sweep.run(["hills"], range(40), ticks=3000, policy=each))
            for each in ("autopilot", "noisy", "random")
        )
        assert own == {"goal": 40}
        assert noisy.keys() >= {"goal", "fall", "hazard"}
        assert random["goal"] < noisy["goal"] < 40

    def test_what_cannot_be_played_so_is_refused(self, tmp_path):
        with pytest.raises(ValueError, match="autopilot, noisy, random, not 'wild'"):
            sweep.run(["hills"], [0], policy="wild")
        assert (
            "needs a game whose task"
            in centitick("sweep", "pinball", "--policy=random", status=1).stderr
        )
        refusal = centitick("run", "hills", "--policy=noisy", "--record", tmp_path / "a", status=2)
        assert "cannot name a policy" in refusal.stderr


class TestEndings:
    @pytest.mark.parametrize(
        ("rows", "things", "expected"),
        [
            (FLAT, [], (26, 74, "timeout")),
            (FLAT, [thing("goal", 20, 70, 9, 9)], (26, 65, "goal")),
            (FLAT, [thing("coin", 20, 70, 9, 9)], (26, 65, "coins")),
            (
                FLAT,
                [thing("ladder", 20, 0, 9, 80), thing("hazard", 20, 70, 9, 9)],
                (26, 65, "hazard"),
            ),
            (FLAT, [enemy(100, 80)], (26, 74, "enemy")),
            (FLAT, [thing("mover", 16, 0, 32, 4, travel_y=76)], (26, 74, "crush")),
            ([*FLAT[:-1], "    ######"], [], (26, 132, "fall")),
        ],
    )
    def test_a_row_says_where_and_why(self, rows, things, expected):
        level = level_of(rows, player(20, 20), *things)
        [row] = sweep.run({"map": level}, [0], ticks=300, game=PASSIVE)
        assert (row.x, row.cause, row.policy) == (expected[0], expected[2], "autopilot")
        assert abs(row.y - expected[1]) <= 8

    def test_a_hazard_that_is_passed_within_one_tick_is_named(self):
        level = level_of(FLAT, player(0, 80), thing("hazard", 20, 0, 1, 80), speed=9000)
        [row] = sweep.run({"map": level}, [0])
        assert (row.cause, row.x > 40) == ("hazard", True)

    def test_a_row_is_still_seven_items_and_keeps_the_rest(self):
        [row], [bare] = sweep.run(["hills"], [0]), sweep.run(["pinball"], [0], ticks=1)
        assert (len(row), ending(bare)) == (7, (None, None, "timeout", "autopilot"))
        for copy in (pickle.loads(pickle.dumps(row)), row._replace(seed=1)):
            assert ending(copy) == ending(row) == (988, 137, "goal", "autopilot")

    def test_a_games_own_cause_must_be_a_plain_word(self):
        def rows(word):
            game = type("Own", (ecs.Game,), {"cause_of_ending": lambda self, world: word})
            lost = game(start=lambda world: world.finish(ecs.Outcome.LOST))
            return next(sweep.run(["pinball"], [0], game=lost))

        assert (rows("out_of_time").cause, rows(None).cause) == ("out_of_time", None)
        assert "small letters" in str(rows("=1+1").error)

    @pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
    def test_files_hold_them_and_refuse_another_policy(self, tmp_path, name):
        options = {"output": tmp_path / name, "ticks": 900}
        rows = list(sweep.run(["hills", "wall"], range(3), policy="noisy", **options))
        assert list(map(ending, sweep.read(tmp_path / name))) == list(map(ending, rows))
        with pytest.raises(sweep.SweepError, match="made with the noisy policy, not random"):
            list(sweep.run(["hills"], range(4), policy="random", **options))

    def test_an_older_table_keeps_its_columns_and_is_checked(self, tmp_path, caplog):
        [row], path = sweep.run(["hills"], [0]), tmp_path / "rows.csv"
        # The game's code was another then.
        cells = [*row[:6], row.conditions[:-12] + "0" * 12, "my note"]
        path.write_text(before := f"{OLD_HEADER},notes\n{','.join(map(str, cells))}\n")
        with pytest.raises(sweep.SweepError, match="now ends otherwise"):
            list(sweep.run(["hills"], range(2), output=path, policy="noisy"))
        old, new = sweep.run(["hills"], range(2), output=path)
        assert (ending(old), new.cause) == ((None,) * 4, "goal")
        assert path.read_text() == before + ",".join(map(str, new)) + "\n"
        assert "only a new file gets x, y, cause, policy" in caplog.text


class TestSetbacks:
    def test_every_death_is_listed_though_the_game_goes_on(self):
        game = sweep.with_policy("platformer", "noisy")
        for seed in range(8):
            world, plain = (ecs.load("ramparts", seed=seed, game=game) for _ in range(2))
            found = sweep.setbacks(world, game, 4000)
            plain.run(4000)
            body = world.first(Player)
            deaths = world.get(body, Respawn).deaths if world.has(body, Respawn) else 0
            assert world.digest() == plain.digest()
            causes = [each.cause for each in found if each.cause != "dead_end"]
            assert len(causes) == deaths + (world.outcome == ecs.Outcome.LOST)
            assert set(causes) <= {"enemy", "hazard", "fall"}

    def test_a_dead_end_is_where_the_player_gets_no_further(self):
        level = level_of(["        #  "] * 5 + ["#" * 11], player(0, 80))
        for seed in range(3):
            [(x, _, cause)] = sweep.setbacks(ecs.load(level, seed=seed), "platformer", 5000)
            assert (x, cause) == (122, "dead_end")

    def test_a_player_that_enters_late_is_followed(self):
        world = ecs.load("arena")
        heat = Heatmap(world, "player")
        [found] = sweep.setbacks(world, "tanks", 100, watch=heat.add)
        row, column = (found.y - heat.area.y) // heat.cell, (found.x - heat.area.x) // heat.cell
        assert heat.counts[row, column] > 0

    def test_a_win_is_none_and_a_level_needs_a_player(self):
        assert sweep.setbacks(ecs.load("hills"), "platformer", 1000) == []
        with pytest.raises(ValueError, match="no player to follow"):
            sweep.setbacks(ecs.load("pinball"), "sandbox", 10)


class TestPictures:
    def test_a_heatmap_of_the_player_leaves_out_resting_crates(self):
        world = ecs.load(level_of(FLAT, player(40, 80), thing("crate", 0, 64, 16, 16)))
        maps = [Heatmap(world, of) for of in (None, "player", Player, Crate)]
        for _ in range(50):
            world.run(1)
            for each in maps:
                each.add(world)
        every, own, by_class, crates = (each.counts for each in maps)
        assert (every[70, 8], own[70, 8], own.sum()) == (50, 0, 50 * 144)
        assert np.array_equal(own, by_class)
        assert np.array_equal(own + crates, every)

    def test_the_command_draws_that_heatmap(self, tmp_path):
        centitick("render", "hills", "--player-heatmap", "--ticks=90", "-o", tmp_path / "a.png")
        for name, heatmap in (("b", "player"), ("c", True)):
            render(ecs.load("hills"), tmp_path / f"{name}.png", 90, heatmap=heatmap)
        own, alone, every = ((tmp_path / f"{name}.png").read_bytes() for name in "abc")
        assert own == alone != every

    def test_markers_are_counted_and_kept_in_view(self):
        world, view = ecs.load("hills"), {"fit": (1024, 224), "status": False}
        markers = [
            Marker(300, 100, "enemy"),
            (303, 99, "enemy"),
            (600, 9000, "fall"),
            (9, 9, "<b>"),
        ]
        assert sorted(texts(to_svg(world, markers=markers, **view))) == [
            "2",
            "<b> 1",
            "enemy 2",
            "fall 1",
        ]
        assert (
            tuple(to_array(world, markers=markers, **view)[219, 600])
            == palette.rgba(palette.TEAL)[:3]
        )
        with pytest.raises(TypeError, match="a marker is"):
            to_array(world, markers=[(1, 2)])

    def test_the_death_map_is_of_the_sweeps_runs(self, tmp_path):
        words = "deaths", "hills", "--seeds=0:12", "--ticks=3000", "--json"
        facts = json.loads(centitick(*words, "-o", tmp_path / "map.svg").stdout)
        rows = list(sweep.run(["hills"], range(12), ticks=3000, policy="noisy"))
        lost = [
            {"x": row.x, "y": row.y, "cause": row.cause} for row in rows if row.outcome == "lost"
        ]
        assert [each for each in facts["places"] if each["cause"] != "dead_end"] == lost != []
        assert facts["outcomes"] == Counter(row.outcome for row in rows)
        legend = {f"{cause.replace('_', ' ')} {count}" for cause, count in facts["causes"].items()}
        assert legend <= set(texts((tmp_path / "map.svg").read_text()))

    def test_the_death_map_of_ones_own_file_and_of_bad_input(self, tmp_path):
        (tmp_path / "own.tmx").write_text(tmx(FLAT, player(0, 80)))
        words = "deaths", tmp_path / "own.tmx", "--seeds=0:3", "--ticks=600", "--policy=random"
        assert "dead_end 3" in centitick(*words, "--fit=320x999", "-o", tmp_path / "a.png").stdout
        assert Image.open(tmp_path / "a.png").size == (320, 192)
        assert "no folder" in centitick(*words, "-o", tmp_path / "x" / "a.png", status=1).stderr
        refusal = centitick(
            "deaths", "pinball", "--policy=autopilot", "-o", tmp_path / "b.png", status=1
        )
        assert "no player to follow" in refusal.stderr
