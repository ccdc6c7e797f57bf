"""Enemies, checkpoints, and the top-down autopilot's paths, on maps with cells of 16 pixels."""

import dataclasses
import pickle
import random

import numpy as np
import pytest

import ecs
import loaders
from ecs import EventKind, Outcome, Position, Velocity
from ecs.games import tiled
from ecs.games.tiled import Checkpoint, Coin, Enemy, Player, Respawn
from loaders import Box, Entity
from loaders.tiled import TmxDocument
from tests.ecs.test_platformer import (
    FLAT,
    HILL,
    JUMP,
    LEFT,
    NOTHING,
    RIGHT,
    Play,
    player,
    thing,
    tmx,
)

BOTH = pytest.mark.parametrize("game", ["platformer", "topdown"])
AWAY = player(0, 12), thing("solid", 0, 12, 14, 2)


def enemy(x, feet, size=12, **properties):
    return Entity("enemy", x, feet - size, Box(size, size), properties)


def level_of(rows, *things, **values):
    """Entities are added to the map's level, and strings are its objects."""
    objects = [each for each in things if isinstance(each, str)]
    level = TmxDocument(tmx(rows, *objects, **values)).to_level()
    added = [each for each in things if isinstance(each, Entity)]
    return dataclasses.replace(level, entities=[*level.entities, *added])


class Hunt(Play):
    def __init__(self, *parts, **values):
        self.world = ecs.load(level_of(*parts, **values), autopilot=False)
        self.body, self.enemy = self.world.first(Player), self.world.first(Enemy)

    def watch(self, ticks):
        """Return the enemy's middle after each tick."""
        return [self.world.center(self.enemy) for _ in self.steps(NOTHING, ticks)]


class TestPatrols:
    @pytest.mark.parametrize("speed", [30, 75, 400])
    @pytest.mark.parametrize("floor", ["#", "-"])
    @pytest.mark.parametrize("size", [8, 16, 24])
    def test_it_turns_at_both_ends_of_a_ledge(self, speed, floor, size):
        rows = ["        "] * 3 + [f"  {floor * 4}  ", "########"]
        seen = Hunt(rows, *AWAY, enemy(50, 48, size, speed=speed)).watch(40_000 // speed)
        xs, slack = [x - size // 2 for x, _ in seen], speed // 100 + 1
        assert {y for _, y in seen} == {48 - size // 2}
        assert 32 <= min(xs) <= 32 + slack
        assert 96 - slack <= max(xs) + size <= 96

    def test_it_crosses_a_hill_and_turns_at_the_walls(self):
        seen = Hunt(HILL, *AWAY, enemy(20, 64)).watch(700)
        xs = [x for x, _ in seen]
        assert (min(xs), max(xs), min(y for _, y in seen)) == (6, 202, 10)
        assert 6 in xs[xs.index(202) :]

    def test_it_turns_at_a_crate_and_passes_its_own_kind(self):
        hunt = Hunt(FLAT, *AWAY, thing("crate", 100, 64, 16, 16), enemy(20, 80), enemy(60, 80))
        xs = [x for x, _ in hunt.watch(400)]
        assert (min(xs), max(xs)) == (6, 94)

    def test_one_that_is_sunk_in_its_floor_is_lifted_out(self):
        assert Hunt(FLAT, *AWAY, enemy(50, 84, speed=0)).watch(50)[-1] == (56, 74)

    def test_one_that_falls_out_is_removed_with_its_hurt_box(self):
        hunt = Hunt(["   ", "#  "], player(0, 16), enemy(34, 16))
        hunt.world.run(100)
        assert not (hunt.world.first(Enemy))
        assert not (hunt.world.first(tiled.Hazard))

    @pytest.mark.parametrize(
        ("rows", "ends"),
        [
            ([" ####", "#    ", "#####"], {(22, 24), (74, 24)}),
            ([" ##", "# #", "# #", "# #"], {(24, 22), (24, 58)}),
        ],
    )
    def test_seen_from_above_it_takes_the_longer_way(self, rows, ends):
        seen = Hunt(rows, player(0, 12), enemy(18, 30), game="topdown").watch(300)
        assert {min(seen), max(seen)} == ends


@BOTH
class TestPaths:
    @pytest.mark.parametrize("speed", [45, 100, 730])
    @pytest.mark.parametrize(("closed", "order"), [(False, "abcbabcb"), (True, "abcabcab")])
    def test_points_are_visited_in_order(self, game, speed, closed, order):
        names = {(40, 20): "a", (90, 23): "b", (70, 60): "c"}
        path = [40, 20, 90, 23, 70, 60] + [40, 20] * closed
        seen = Hunt(FLAT, *AWAY, enemy(50, 50, path=path, speed=speed), game=game).watch(
            60_000 // speed
        )
        visits = [
            names[now]
            for now, before in zip(seen[1:], seen, strict=False)
            if now in names and now != before
        ]
        assert "".join(visits).startswith(order)

    def test_a_path_along_the_ground_is_walked_to_near_its_ends(self, game):
        xs = [
            x
            for x, _ in Hunt(FLAT, *AWAY, enemy(50, 80, path=[30, 80, 120, 80]), game=game).watch(
                600
            )
        ]
        assert (min(xs), max(xs)) == (35, 115)
        assert 35 in xs[xs.index(115) :]

    def test_one_point_is_walked_to_and_back(self, game):
        seen = Hunt(FLAT, *AWAY, enemy(50, 50, path=[90, 44]), game=game).watch(200)
        assert (56, 44) in seen[seen.index((90, 44)) :]


@BOTH
class TestChasers:
    MAZE = ("     #   ", " ### # # ", "   # # # ", "## # # # ", "   #   # ", "#########")

    @pytest.mark.parametrize("speed", [60, 500])
    @pytest.mark.parametrize(("x", "size"), [(130, 12), (128, 16), (135, 5)])
    def test_it_finds_the_player_in_a_maze(self, game, x, size, speed):
        chaser = enemy(x, 80, size, behaviour="chase", speed=speed)
        hunt = Hunt(self.MAZE, player(2, 80), chaser, game=game)
        hunt.world.run(2000)
        # The way is 28 cells long, less the corners that it can cut.
        assert hunt.world.outcome == Outcome.LOST
        assert 22 * 16 < hunt.world.tick * speed / 100 < 30 * 16

    def test_it_waits_until_the_player_is_in_sight(self, game):
        chaser = thing("enemy", 140, 68, 12, 12, behaviour="chase", sight=60)
        hunt = Hunt(FLAT, player(0, 80), chaser, game=game)
        assert set(hunt.watch(50)) == {(146, 74)}
        hunt.hold(RIGHT, 56)
        hunt.watch(100)
        assert hunt.world.outcome == Outcome.LOST


class TestTouching:
    @BOTH
    @pytest.mark.parametrize(
        ("controls", "speed", "own"), [(RIGHT, 150, 0), (RIGHT, 9000, 0), (NOTHING, 150, 75)]
    )
    def test_it_loses_whoever_moves(self, game, controls, speed, own):
        hunt = Hunt(FLAT, player(0, 80), enemy(50, 80, speed=own), game=game, speed=speed)
        hunt.hold(controls, 100)
        assert (hunt.world.outcome, hunt.world.alive(hunt.enemy)) == (Outcome.LOST, True)

    @pytest.mark.parametrize("size", [3, 12])
    @pytest.mark.parametrize("feet", [12, 60, -400])
    def test_a_stamp_kills_it_and_bounces_the_player(self, feet, size):
        hunt = Hunt(FLAT, player(46, 12), enemy(50, 80, size, speed=0))
        hunt.world.set(hunt.body, Position(46, feet - 12))
        while hunt.world.alive(hunt.enemy) and hunt.world.run():
            pass
        assert hunt.world.get(hunt.body, Velocity).y == -346
        hunt.world.run(100)
        assert (hunt.world.outcome, hunt.place) == (Outcome.RUNNING, (46, 80))

    def test_two_are_stamped_on_at_once(self):
        hunt = Hunt(FLAT, player(56, 12), enemy(50, 80, speed=0), enemy(62, 80, speed=0))
        hunt.world.run(100)
        assert (hunt.world.outcome, hunt.world.first(Enemy)) == (Outcome.RUNNING, ecs.NO_ENTITY)

    def test_jumping_into_it_from_below_loses(self):
        hunt = Hunt(FLAT, player(50, 80), enemy(50, 40, speed=0, path=[56, 34]))
        hunt.hold(JUMP, 30)
        assert hunt.world.outcome == Outcome.LOST

    def test_there_is_no_stamping_from_above_in_a_top_down_game(self):
        hunt = Hunt(FLAT, player(50, 12), enemy(50, 80, speed=0), game="topdown")
        hunt.hold(tiled.Controls(0, 1), 60)
        assert hunt.world.outcome == Outcome.LOST


@pytest.mark.parametrize(
    "wrong",
    [
        {"speed": -1},
        {"speed": 1.5},
        {"behaviour": "fly"},
        {"path": [1]},
        {"path": "ab"},
        {"path": [0, 2**40]},
        {"behaviour": "chase", "sight": "far"},
    ],
)
def test_a_wrong_property_is_refused_by_name(wrong):
    with pytest.raises(loaders.LevelError, match=f"enemy: {list(wrong)[-1]} must be"):
        ecs.load(level_of(FLAT, player(0, 80), enemy(50, 80, **wrong)))


class TestCheckpoints:
    FLAG = thing("checkpoint", 32, 64, 16, 16)

    @pytest.mark.parametrize(
        ("floor", "danger"),
        [
            ("##########", thing("hazard", 100, 70, 4, 10) + thing("hazard", 100, 70, 9, 9)),
            ("##########", enemy(100, 80, speed=0)),
            ("#####     ", ""),
            ("##########", thing("mover", 140, 20, 20, 8, travel_y=52, speed=40)),
        ],
        ids=["two hazards", "enemy", "fall", "crush"],
    )
    def test_each_death_goes_back_to_it(self, floor, danger):
        hunt = Hunt([*FLAT[:-1], floor], player(0, 80), self.FLAG, danger)
        hunt.hold(RIGHT, 30)
        for deaths in (1, 2):
            while hunt.world.get(hunt.body, Respawn).deaths < deaths and hunt.world.tick < 2000:
                assert hunt.world.run(keep_events=True)
            assert (hunt.place, hunt.world.get(hunt.body, Respawn).deaths) == ((34, 78), deaths)
            [signal] = [each for each in hunt.world.events() if each.kind == EventKind.SIGNAL]
            assert signal.payload[0] > 90

    @BOTH
    def test_the_latest_one_counts_and_none_does_before_it_is_touched(self, game):
        things = self.FLAG, thing("checkpoint", 64, 64, 16, 16), thing("hazard", 0, 70, 4, 10)
        early = Hunt(FLAT, player(10, 80), *things, game=game)
        early.hold(LEFT, 20)
        assert early.world.outcome == Outcome.LOST
        late = Hunt(FLAT, player(100, 80), *things, game=game)
        assert (34, 78) in late.hold(LEFT, 80)[60:]
        assert late.world.get_many(late.world.query(Checkpoint), Checkpoint).reached.all()

    def test_one_that_is_sunk_in_the_floor_puts_the_player_on_it(self):
        sunk = thing("checkpoint", 32, 72, 16, 16)
        hunt = Hunt(FLAT, player(0, 80), sunk, thing("hazard", 100, 70, 4, 10))
        assert {feet for _, feet in hunt.hold(RIGHT, 200)} == {80}
        assert hunt.world.get(hunt.body, Respawn).deaths == 4

    def test_a_chaser_goes_home_when_the_player_dies(self):
        hunt = Hunt(FLAT, player(34, 80), self.FLAG, enemy(140, 80, behaviour="chase"))
        assert (146, 74) in hunt.watch(200)[100:]
        assert hunt.world.get(hunt.body, Respawn).deaths == 1


@pytest.mark.parametrize("name", ["ramparts", "crypt"])
def test_a_batch_plays_as_single_worlds_do_and_keeps_to_its_bounds(name):
    batch, worlds = ecs.Batch(name, 3), [ecs.load(name, seed=n, autopilot=False) for n in range(3)]
    actions = np.random.RandomState(1).randint(batch.task.actions, size=(40, 3))
    low, high = batch.observation_bounds
    for row in actions.repeat(8, axis=0):
        seen = batch.step(row).observations
        assert ((low <= seen) & (seen <= high)).all()
        for world, action in zip(worlds, row.tolist(), strict=True):
            if world.outcome == Outcome.RUNNING:
                batch.task.act(world, world.first(Player), action)
                world.run(4)
    assert [batch.world(n).digest() for n in range(3)] == [each.digest() for each in worlds]


@pytest.mark.parametrize("name", ["ramparts", "crypt"])
def test_the_autopilot_wins_the_bundled_maps_alone_and_in_a_batch(name):
    world, batch = ecs.load(name), ecs.Batch(name, 2, autopilot=True)
    world.run(5000)
    batch.run(5000)
    assert (world.outcome, world.digest()) == (Outcome.WON, batch.world(0).digest())


@BOTH
def test_an_agent_sees_an_enemy_as_it_sees_a_hazard(game):
    dangers = enemy(62, 80, speed=0), thing("hazard", 62, 68, 12, 12), ""
    with_enemy, with_hazard, without = (
        ecs.Batch(level_of(FLAT, player(50, 80), each, game=game), 1).observations.tolist()
        for each in dangers
    )
    assert with_enemy == with_hazard != without


def test_a_game_may_have_tags_of_the_same_names():
    own = [type(name, (ecs.Component,), {}) for name in ("Enemy", "Checkpoint")]
    world = ecs.load("hills")
    marked = world.spawn(*(each() for each in own))
    world.run(5)
    assert (world.first(*own), world.first(Enemy)) == (marked, ecs.NO_ENTITY)


@pytest.mark.parametrize("name", ["seek", "run_right", "setup", "components_of", "Player"])
def test_pickles_find_what_has_left_the_rules_module(name):
    assert pickle.loads(f"cecs.games.tiled._rules\n{name}\n.".encode()) is getattr(tiled, name)


def maze(seed, wall):
    """Return the rows of a maze without loops, and with a coin in each of three corners."""
    chance, cells = random.Random(seed), [[wall] * 15 for _ in range(11)]

    def dig(x, y):
        cells[y][x] = " "
        for across, down in chance.sample([(2, 0), (0, 2), (-2, 0), (0, -2)], 4):
            if 0 < x + across < 15 and 0 < y + down < 11 and cells[y + down][x + across] == wall:
                cells[y + down // 2][x + across // 2] = " "
                dig(x + across, y + down)

    dig(1, 1)
    cells[1][13] = cells[9][1] = cells[9][13] = "o"
    return ["".join(row) for row in cells]


def autopiloted(rows, *things, ticks=6000, **values):
    world = ecs.load(level_of(rows, *things, game="topdown", **values))
    world.run(ticks)
    return world


class TestTopDownAutopilot:
    @pytest.mark.parametrize("seed", range(3))
    @pytest.mark.parametrize(
        ("wall", "size", "speed"),
        [("#", 12, 150), ("#", 16, 150), ("#", 15, 60), ("#", 7, 500), ("^", 12, 150)],
    )
    def test_it_clears_a_maze(self, seed, wall, size, speed):
        start = thing("player", 24 - size // 2, 24 - size // 2, size, size)
        world = autopiloted(maze(seed, wall), start, speed=speed, ticks=500_000 // speed)
        assert (world.outcome, world.score) == (Outcome.WON, 3)

    def test_it_leaves_a_walled_in_coin_and_finds_a_door_in_a_wall(self):
        rows = ["  #    #o", "  # ## ##", "    #o   ", "#########"]
        world = autopiloted(rows, player(2, 14), thing("goal", 130, 46, 10, 18), ticks=400)
        assert (world.outcome, world.score, len(world.query(Coin))) == (Outcome.WON, 1, 1)

    def test_it_gets_past_a_crate_that_it_has_jammed(self):
        rows = ["  #      ", "  #  ##  ", "   C #o  ", "#########"]
        assert autopiloted(rows, player(2, 14)).outcome == Outcome.WON

    def test_with_nothing_in_reach_it_roams(self):
        world, places = autopiloted(["    #o", "    ##", "      "], player(2, 14), ticks=0), set()
        while world.tick < 2000 and world.run(50):
            places.add(world.center(world.first(Player)))
        assert (world.outcome, len(places) > 10) == (Outcome.RUNNING, True)
